/*
 * A loop that only notes or counts mismatches leaves a concrete result, so no blocker stands for the whole match. Once
 * one pass matches, this makes the other passes match too.
 */
#include "engine/search/tactics/tactics.h"

enum { MAX_PASSES = 64, LOOP_BYTES = 256 }; /* an unrolled loop has several branches, within that much code */

/* The one equation between the input and something else that takes the event there; else one with no width. */
static Literal equation_for(const Trace *trace, const Event *event, Place destination)
{
    g_autoptr(GArray) literals = literals_of(trace->graph, trace_condition_for(trace, event, destination));
    const Literal *only = literals->len == 1 ? &g_array_index(literals, Literal, 0) : NULL;
    return only && literal_is_equation(only) && value_reads_bytes(trace->graph, only->left) ? *only : (Literal){0};
}

static bool is_in_loop(const Trace *trace, const Event *event, const Site *site)
{
    const Site *own = trace_site(trace, event);
    return event->kind == EVENT_BRANCH && own->caller == site->caller && own->passes > 1 &&
           own->place - site->place + LOOP_BYTES < 2 * LOOP_BYTES;
}

/*
 * The first failed comparison like the match, beyond the *seen events of the loop; -1 if there is none. A search for
 * one character wants the same value on each pass, and a test for the end of a text wants zero.
 */
static int find_mismatch(const Trace *trace, const Site *site, const Literal *match, unsigned *seen)
{
    for (unsigned i = 0, count = 0; i < trace->events->len && count < 2 * MAX_PASSES; i++) {
        const Event *event = trace_event(trace, i);
        if (!is_in_loop(trace, event, site) || count++ < *seen)
            continue;
        Literal wanted = equation_for(trace, event, 0);
        if (wanted.left.width == match->left.width &&
            (wanted.right.bits || trace_site(trace, event)->place == site->place) &&
            (*seen > 0 || wanted.right.bits != match->right.bits)) {
            *seen = count;
            return (int)i;
        }
    }
    return -1;
}

bool tactic_match_loop(TacticInput *input)
{
    Engine *engine = input->attempt.negation.engine;
    const Trace *trace = input->attempt.negation.trace;
    const Event *event = trace_event(trace, input->attempt.negation.index);
    const Site *site = trace_site(trace, event);
    Literal match = equation_for(trace, event, trace_destination(trace, event));
    if (!match.left.width || !is_in_loop(trace, event, site) || site->passes > MAX_PASSES || site->in_runtime)
        return false;
    Attempt outer = {.negation = {engine, trace, .budget = engine_budget(engine, EFFORT_QUICK, trace),
                                  .is_repair = true, .is_brief = true}};
    g_autoptr(Trace) best = NULL;
    unsigned seen = 0;
    for (const Trace *latest = trace; !budget_is_spent(outer.negation.budget); latest = best) {
        int mismatch = find_mismatch(latest, site, &match, &seen);
        if (mismatch < 0)
            break;
        const Event *failed = trace_event(latest, (unsigned)mismatch);
        Attempt attempt = attempt_within(&outer, latest, (unsigned)mismatch, trace_other_side(latest, failed));
        Trace *next = attempt_negate(&attempt);
        if (!next)
            break;
        trace_free(best);
        best = next;
    }
    return best && tactic_offer(input, best->input, "variant");
}
