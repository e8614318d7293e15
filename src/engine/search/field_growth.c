/* A word or number may be too short for any of its values to pass. */
#include "common/base/duration.h"
#include "engine/search/candidate_loop.h"
#include "engine/search/resize.h"
#include "engine/trace/divergence.h"

enum { MAX_STRETCHED_BYTES = 256, MAX_FUTILE_STRETCHES = 3 };

static bool try_stretch(Aim *aim, const Run *runs, unsigned count, int change)
{
    g_autoptr(GBytes) input = resize_runs(aim->search.trace->input, runs, count, change, true);
    if (!input || seconds_now() >= aim->search.deadline)
        return false;
    if (aim_try(input, "longer or shorter field", aim))
        return true;
    /* Some parsers skip leading zeros, which then add no digit to solve for. */
    g_autoptr(GBytes) other = aim->same_size ? resize_runs(aim->search.trace->input, runs, count, change, false) : NULL;
    return other && !g_bytes_equal(other, input) && aim_try(other, "longer or shorter field", aim);
}

/* Fields at fixed offsets show at the first try. */
static Trace *stretch(Aim *aim)
{
    enum effort effort = aim->search.effort;
    static const int changes[] = {4, 1, 2, -1, 8, 3, -2, -3, 5, 6, 7, -4, 9, 10, 11, 12, 13, 14, 15, 16, 20, 24, 32};
    const Trace *trace = aim->search.trace;
    g_autoptr(GArray) needed = offsets_read_by(trace->graph, &trace_event(trace, aim->search.index)->condition, 1, 0);
    g_autoptr(GArray) runs = resize_find_runs(needed);
    if (needed->len == 0 || needed->len > MAX_STRETCHED_BYTES)
        return NULL;
    Aim stretching = *aim;
    search_allot_time(&stretching.search, effort);
    stretching.old_size = needed->len;
    stretching.may_solve_again = true;
    stretching.search.effort = effort == EFFORT_FULL ? EFFORT_STEADY : EFFORT_QUICK;
    /* All runs at once, then each alone. A word that fills what is compared can still become shorter. */
    g_autofree unsigned *futilities = g_new0(unsigned, 2 * ((size_t)runs->len + 1));
    static const size_t tried[EFFORTS] = {1, G_N_ELEMENTS(changes), 5};
    for (size_t c = 0; c < tried[effort]; c++) {
        for (unsigned r = runs->len == 1; r <= runs->len; r++) {
            const Run *first = &g_array_index(runs, Run, r ? r - 1 : 0);
            stretching.same_size = stretching.arrived = false;
            unsigned *futile = &futilities[2 * r + (changes[c] < 0)];
            if (*futile >= MAX_FUTILE_STRETCHES)
                continue;
            if (try_stretch(&stretching, first, r ? 1 : runs->len, changes[c])) {
                aim->method = stretching.method;
                return stretching.solved;
            }
            *futile = stretching.same_size ? MAX_FUTILE_STRETCHES : stretching.arrived ? 0 : *futile + 1;
        }
    }
    aim->search.undecided |= stretching.search.undecided;
    return NULL;
}

/* The input with a minus sign before the last run of bytes that the goal reads; NULL unless that is a number. */
static GBytes *negated(const Search *search)
{
    const Trace *trace = search->trace;
    g_autoptr(GArray) needed = offsets_read_by(trace->graph, &trace_event(trace, search->index)->condition, 1, 0);
    g_autoptr(GArray) runs = resize_find_runs(needed);
    const uint8_t *bytes = g_bytes_get_data(trace->input, NULL);
    const Run *run = runs->len ? &g_array_index(runs, Run, runs->len - 1) : NULL;
    if (!run || !g_ascii_isdigit(bytes[run->start]) || (run->start > 0 && g_ascii_isalnum(bytes[run->start - 1])))
        return NULL;
    return resize_with_byte(trace->input, run->start, '-');
}

static Trace *stretch_negated(Aim *aim)
{
    const Search *search = &aim->search;
    g_autoptr(GBytes) input = negated(search);
    g_autoptr(Trace) trace = input ? engine_trace(search->engine, input, replay_seconds(search->trace), 0, NULL) : NULL;
    int index = trace ? find_counterpart(search->trace, search->index, trace) : -1;
    if (index < 0)
        return NULL;
    aim->method = "longer or shorter field";
    if (aim_is_reached(aim, trace))
        return g_steal_pointer(&trace);
    Aim negative = aim_within(aim, trace, (unsigned)index, search->destination);
    negative.side = aim->side;
    negative.search.effort = search->effort - 1;
    search_allot_time(&negative.search, negative.search.effort);
    Trace *solved = aim_pursue(&negative);
    solved = solved ? solved : stretch(&negative);
    aim->search.undecided |= negative.search.undecided;
    return solved;
}

Trace *aim_stretch(Aim *aim)
{
    Trace *solved = aim->search.effort > EFFORT_QUICK ? stretch_negated(aim) : NULL;
    return solved ? solved : stretch(aim);
}
