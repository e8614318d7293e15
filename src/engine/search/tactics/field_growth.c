/* A word or number may be too short, or lack a sign, so that none of its values passes. */
#include "engine/search/loop/input_resizing.h"
#include "engine/search/tactics/tactics.h"
#include "engine/trace/divergence.h"

enum { MAX_FIELD_BYTES = 256, MAX_FUTILE_SIZES = 3 };
#define METHOD "longer or shorter field"

/* A lone field keeps the lengths around it right. */
static GBytes *resized(Layout *layout, const Run *runs, unsigned count, int change, enum filler filler)
{
    g_autoptr(GBytes) input = resize_runs(layout->trace->input, runs, count, change, filler);
    if (!input || count > 1)
        return g_steal_pointer(&input);
    const uint8_t *bytes = g_bytes_get_data(input, NULL);
    return layout_replace(layout, runs->start, runs->length, bytes + runs->start,
                          (size_t)((int64_t)runs->length + change));
}

static bool try_size(Attempt *attempt, Layout *layout, const Run *runs, unsigned count, int change)
{
    g_autoptr(GBytes) input = resized(layout, runs, count, change, FILL_TO_SUIT);
    if (!input || budget_is_spent(attempt->negation.budget))
        return false;
    if (attempt_run_candidate(input, METHOD, attempt))
        return true;
    /* Some parsers skip leading zeros, which then add no digit to solve for. And a number may have had no digit. */
    for (enum filler filler = FILL_BY_REPEATING; filler < FILLERS && attempt->same_size; filler++) {
        g_autoptr(GBytes) other = resized(layout, runs, count, change, filler);
        if (other && !g_bytes_equal(other, input) && attempt_run_candidate(other, METHOD, attempt))
            return true;
    }
    return false;
}

/* How one run has fared with growing, or with shrinking. */
typedef struct {
    unsigned futile; /* sizes in a row */
    bool has_changed;
} Record;

/* A field at a fixed offset shows at the first change of size, and then gets no more. */
static bool resize_field(Attempt *attempt, Layout *layout)
{
    enum effort effort = attempt->negation.budget.effort;
    static const int changes[] = {4, 1, 2, -1, 8, 3, -2, -3, 5, 6, 7, -4, 9, 10, 11, 12, 13, 14, 15, 16, 20, 24, 32};
    const Trace *trace = attempt->negation.trace;
    g_autoptr(GArray) needed = trace_offsets_at(trace, attempt->negation.index);
    g_autoptr(GArray) runs = resize_find_runs(needed);
    if (needed->len == 0 || needed->len > MAX_FIELD_BYTES)
        return false;
    Attempt resizing = *attempt;
    resizing.negation.budget = engine_budget(attempt->negation.engine, effort, trace);
    resizing.old_size = needed->len;
    resizing.may_solve_again = true;
    resizing.negation.budget.effort = effort == EFFORT_FULL ? EFFORT_STEADY : EFFORT_QUICK;
    /* All runs at once, then each alone. A word that fills what is compared can still become shorter. */
    g_autofree Record *records = g_new0(Record, 2 * ((size_t)runs->len + 1));
    for (size_t c = 0; c < MIN(budget_limits(attempt->negation.budget)->field_sizes, G_N_ELEMENTS(changes)); c++) {
        for (unsigned r = runs->len == 1; r <= runs->len; r++) {
            const Run *first = &g_array_index(runs, Run, r ? r - 1 : 0);
            resizing.same_size = resizing.arrived = false;
            Record *record = &records[2 * r + (changes[c] < 0)];
            if (record->futile >= MAX_FUTILE_SIZES)
                continue;
            if (try_size(&resizing, layout, first, r ? 1 : runs->len, changes[c])) {
                attempt->method = resizing.method;
                attempt->solved = resizing.solved;
                return true;
            }
            bool is_fixed = resizing.same_size && !record->has_changed,
                 has_changed = resizing.arrived && !resizing.same_size;
            record->futile = is_fixed ? MAX_FUTILE_SIZES : has_changed ? 0 : record->futile + 1;
            record->has_changed |= has_changed;
        }
    }
    attempt->negation.undecided |= resizing.negation.undecided;
    return false;
}

bool tactic_resize_field(TacticInput *input)
{
    return resize_field(&input->attempt, input->layout);
}

/* The input with a minus sign before the last run of bytes that the branch reads; NULL unless that is a number. */
static GBytes *with_minus_sign(const Negation *negation, Layout *layout)
{
    const Trace *trace = negation->trace;
    g_autoptr(GArray) needed = trace_offsets_at(trace, negation->index);
    g_autoptr(GArray) runs = resize_find_runs(needed);
    const uint8_t *bytes = g_bytes_get_data(trace->input, NULL);
    const Run *run = runs->len ? &g_array_index(runs, Run, runs->len - 1) : NULL;
    if (!run || !g_ascii_isdigit(bytes[run->start]) || (run->start > 0 && g_ascii_isalnum(bytes[run->start - 1])))
        return NULL;
    return layout_replace(layout, run->start, 0, "-", 1);
}

bool tactic_add_sign(TacticInput *input)
{
    Attempt *attempt = &input->attempt;
    const Negation *negation = &attempt->negation;
    g_autoptr(GBytes) negative = with_minus_sign(negation, input->layout);
    g_autoptr(Trace) trace = negative ? engine_trace_like(negation->engine, negative, negation->trace) : NULL;
    int index = trace ? find_counterpart(negation->trace, negation->index, trace) : -1;
    if (index < 0)
        return false;
    attempt->method = METHOD;
    if (attempt_is_taken_by(attempt, trace)) {
        attempt->solved = g_steal_pointer(&trace);
        return true;
    }
    Attempt again = attempt_again(attempt, trace, (unsigned)index);
    again.negation.budget = engine_budget(negation->engine, negation->budget.effort - 1, trace);
    attempt->solved = attempt_negate(&again);
    g_auto(Layout) layout = {trace, NULL};
    if (!attempt->solved && resize_field(&again, &layout))
        attempt->solved = again.solved;
    attempt->negation.undecided |= again.negation.undecided;
    return attempt->solved;
}
