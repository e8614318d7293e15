#include "engine/search/loop/candidate_loop.h"

#include "common/base/log.h"
#include "engine/search/loop/input_resizing.h"
#include "engine/trace/divergence.h"

enum { MAX_DEPTH = 4, MAX_REPAIRS = 80, MAX_CANDIDATES_OF_A_REPAIR = 3, MAX_CHOICES_BEFORE = 8 };
enum { LAST_EVENTS = 32, MAX_LENGTHENINGS = 4, MAX_CHECKSUMS = 8 };

/* The branch may have become independent of the input's values, and then shows only as a visit. */
static bool took_unseen(const Trace *trace, const Side *side)
{
    for (unsigned i = 0; i < trace->sites->len; i++) {
        if (g_array_index(trace->sites, Site, i).place == side->place)
            return false;
    }
    for (unsigned i = 0; i < trace->visits->len; i++) {
        const Visit *visit = &g_array_index(trace->visits, Visit, i);
        if (visit->place == side->place)
            return side->bucket == 0 &&
                   (visit->destinations[0] == side->destination || visit->destinations[1] == side->destination);
    }
    return false;
}

bool attempt_is_taken_by(const Attempt *attempt, const Trace *trace)
{
    const Negation *negation = &attempt->negation;
    int counterpart = find_counterpart(negation->trace, negation->index, trace);
    for (unsigned i = 0; i < trace->events->len; i++) {
        const Event *event = trace_event(trace, i);
        if (((int)i == counterpart || (attempt->side && side_is_decided_by(attempt->side, trace, event))) &&
            trace_destination(trace, event) == negation->destination)
            return true;
    }
    return attempt->side && took_unseen(trace, attempt->side);
}

Attempt attempt_within(const Attempt *outer, const Trace *trace, unsigned index, Place destination)
{
    Attempt attempt = {.negation = outer->negation, .depth = outer->depth + 1};
    attempt.negation.trace = trace;
    attempt.negation.index = index;
    attempt.negation.destination = destination;
    attempt.negation.offered = 0;
    return attempt;
}

Attempt attempt_again(const Attempt *outer, const Trace *trace, unsigned index)
{
    Attempt attempt = attempt_within(outer, trace, index, outer->negation.destination);
    attempt.side = outer->side;
    return attempt;
}

Trace *attempt_negate(Attempt *attempt)
{
    attempt->negation.func = attempt_run_candidate;
    attempt->negation.data = attempt;
    negation_solve(&attempt->negation);
    return g_steal_pointer(&attempt->solved);
}

static Trace *repair(const Attempt *attempt, const Trace *trace, const GArray *locked)
{
    const Negation *negation = &attempt->negation;
    /* Once lengths have changed, the passes of two runs no longer pair off, but a checksum is still known by its site.
     */
    int checksum = g_bytes_get_size(trace->input) != g_bytes_get_size(negation->trace->input)
                       ? find_broken_checksum(negation->trace, trace)
                       : -1;
    if (checksum >= 0) {
        Attempt inner = attempt_within(attempt, trace, (unsigned)checksum,
                                       trace_other_side(trace, trace_event(trace, (unsigned)checksum)));
        inner.negation.restrictions.locked = locked;
        inner.negation.is_repair = true;
        Trace *repaired = attempt_negate(&inner);
        if (repaired)
            return repaired;
    }
    Divergence divergence = {0};
    if (!find_divergence(negation->trace, negation->index, trace, &divergence))
        return NULL;
    /* A resized field may upset a checksum, or the branches just before its own; else it was the wrong field. */
    if (attempt->old_size && !divergence.is_wide_equation &&
        negation->index - divergence.original_index > MAX_CHOICES_BEFORE)
        return NULL;
    log_debug("repairing event %u at depth %u", divergence.index, attempt->depth);
    g_autoptr(GArray) avoided = offsets_checked_by(negation->trace, divergence.original_index + 1, negation->index + 1);
    if (negation->restrictions.avoided)
        offsets_add(avoided, negation->restrictions.avoided);
    Attempt inner = attempt_within(attempt, trace, divergence.index, divergence.destination);
    inner.negation.restrictions = (ByteRestrictions){locked, avoided};
    inner.negation.is_repair = true;
    return attempt_negate(&inner);
}

/* The candidate's own trace may tell more than the original's did: a moved field, a longer word, a new "constant". */
static Trace *solve_again(Attempt *attempt, const Trace *trace, unsigned index)
{
    attempt->arrived = true;
    attempt->same_size = attempt->old_size && trace_count_bytes_at(trace, index) == attempt->old_size;
    if (!attempt->may_solve_again || attempt->same_size)
        return NULL;
    attempt->may_solve_again = attempt->old_size > 0;
    Attempt again = attempt_again(attempt, trace, index);
    Trace *solved = attempt_negate(&again);
    attempt->negation.undecided |= again.negation.undecided;
    return solved;
}

/* A read that the original never made, or made in full, has no earlier check to repair. The input just has to go on. */
static Trace *lengthen(Attempt *attempt, const Trace *trace)
{
    const Negation *negation = &attempt->negation;
    size_t size = g_bytes_get_size(trace->input);
    for (unsigned i = trace->events->len; i-- > 0 && trace->events->len - i <= LAST_EVENTS;) {
        const Event *event = trace_event(trace, i);
        if (event->kind != EVENT_BRANCH || !graph_node(trace->graph, event->condition)->uses_length)
            continue;
        int counterpart = find_counterpart(trace, i, negation->trace);
        if (counterpart >= 0 && trace_event(negation->trace, (unsigned)counterpart)->side == event->side)
            return NULL;
        g_autoptr(Problem) problem =
            problem_new_without_path(trace, i, trace_other_side(trace, event), (ByteRestrictions){0});
        size_t length = resize_find_length(problem, (Budget){.effort = EFFORT_SWEEP});
        if (length <= size)
            continue;
        g_autoptr(GBytes) longer = resize_at(trace->input, length, size, false);
        attempt->lengthenings++;
        return engine_trace_like(negation->engine, longer, negation->trace);
    }
    return NULL;
}

static Trace *improve(Attempt *attempt, const Trace *trace, const GArray *locked)
{
    int arrived = find_counterpart(attempt->negation.trace, attempt->negation.index, trace);
    Trace *better = arrived >= 0 ? solve_again(attempt, trace, (unsigned)arrived) : NULL;
    /* In a loop over records, a broken one may be dropped and the branch then reached for the next. */
    /* Other sizes that pass every check up to the branch are worth a look by themselves. */
    Engine *engine = attempt->negation.engine;
    if (better && engine->on_miss && !attempt->old_size &&
        g_bytes_get_size(trace->input) != g_bytes_get_size(attempt->negation.trace->input))
        engine->on_miss(trace, engine->on_miss_data);
    if (better || attempt->same_size)
        return better;
    better = repair(attempt, trace, locked);
    bool may_lengthen =
        arrived < 0 && attempt->lengthenings < MAX_LENGTHENINGS && !budget_is_spent(attempt->negation.budget);
    return better || !may_lengthen ? better : lengthen(attempt, trace);
}

bool attempt_run_candidate(GBytes *input, const char *method, void *data)
{
    Attempt *attempt = data;
    const Negation *negation = &attempt->negation;
    Engine *engine = negation->engine;
    /* After a change of length, offsets no longer tell which bytes were set. */
    bool resized = g_bytes_get_size(input) != g_bytes_get_size(negation->trace->input);
    g_autoptr(GArray) locked = resized ? offsets_new() : offsets_changed(negation->trace->input, input);
    if (attempt->meant) {
        g_autoptr(GArray) incidental = g_array_copy(locked);
        offsets_remove(incidental, attempt->meant);
        offsets_remove(locked, incidental);
    }
    if (negation->restrictions.locked)
        offsets_add(locked, negation->restrictions.locked);

    attempt->lengthenings = 0;
    Trace *trace = engine_trace_like(engine, input, negation->trace);
    for (unsigned repairs = 0; trace && !attempt_is_taken_by(attempt, trace); repairs++) {
        Trace *next = attempt->depth < MAX_DEPTH && repairs < MAX_REPAIRS ? improve(attempt, trace, locked) : NULL;
        if (!next && engine->on_miss)
            engine->on_miss(trace, engine->on_miss_data);
        trace_free(trace);
        trace = next;
    }
    attempt->solved = trace;
    attempt->method = method;
    return trace || (!attempt->side && negation->offered >= MAX_CANDIDATES_OF_A_REPAIR);
}

Trace *repair_checksums(Engine *engine, const Trace *original, const Trace *changed, const GArray *locked)
{
    Attempt outer = {.negation = {engine, .restrictions.locked = locked,
                                  .budget = engine_budget(engine, EFFORT_QUICK, changed), .is_repair = true,
                                  .is_brief = true},
                     .depth = MAX_DEPTH - 2};
    Trace *best = NULL;
    for (unsigned round = 0; round < MAX_CHECKSUMS; round++, changed = best) {
        int index = find_broken_checksum(original, changed);
        if (index < 0)
            break;
        Attempt attempt = attempt_within(&outer, changed, (unsigned)index,
                                         trace_other_side(changed, trace_event(changed, (unsigned)index)));
        Trace *next = attempt_negate(&attempt);
        if (!next)
            break;
        trace_free(best);
        best = next;
    }
    return best;
}
