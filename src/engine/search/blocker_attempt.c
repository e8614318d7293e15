#include "engine/search/blocker_attempt.h"

#include "common/base/duration.h"
#include "engine/describe/event_text.h"
#include "engine/process/replay.h"
#include "engine/search/tactics/tactic_table.h"
#include "engine/trace/divergence.h"

enum { HASH_DEPTH = 100 };

static char *explain_failure(const Negation *negation)
{
    const Trace *trace = negation->trace;
    Value goal = trace_condition_for(trace, trace_event(trace, negation->index), negation->destination);
    unsigned bits = literals_equated_bits(trace->graph, goal), bytes = trace_count_bytes_at(trace, negation->index);
    if (!negation->undecided && negation->offered == 0)
        return g_strdup("no input on this path can satisfy the condition; it needs a seed that gets here another way");
    if (!negation->undecided)
        return g_strdup(
            "the condition contradicts an earlier check on this path; it needs a seed that gets here another way");
    if (bits >= 32 && graph_node(trace->graph, goal.node)->depth >= HASH_DEPTH)
        return g_strdup_printf("%u bits computed from %u bytes by a long non-linear function must have a given value, "
                               "as in a hash preimage; add a seed that passes, or disable the check for fuzzing",
                               bits, bytes);
    if (negation->offered > 0)
        return g_strdup_printf("%u candidates satisfied the condition, but each failed an earlier check that could not "
                               "be repaired in time",
                               negation->offered);
    return g_strdup_printf("no method found values for the %u bytes in time; raise Z3_TIMEOUT_SECONDS, or add a seed "
                           "that passes",
                           bytes);
}

/* The code behind a blocker may take far longer than the replay allowed for. A hang is not waited for again. */
static void see_to_the_end(Engine *engine, Trace **solved)
{
    if ((*solved)->ending != ENDING_TIMED_OUT ||
        replay_input(engine->launcher, (*solved)->input, MIN(seconds_now() + 0.5, engine->deadline)).ending ==
            ENDING_TIMED_OUT)
        return;
    Trace *longer = engine_trace(engine, (*solved)->input, TRACE_MAX_SECONDS, 0, NULL);
    bool better = longer && longer->instructions > (*solved)->instructions;
    trace_free(better ? *solved : longer);
    *solved = better ? longer : *solved;
}

/* Takes the trace. */
static Outcome confirm(Engine *engine, Trace *taken, const Side *side, const char *method)
{
    g_autoptr(Trace) solved = taken;
    if (!confirm_branch(engine->launcher, solved->input, side->place, side->destination,
                        seconds_now() + replay_seconds(solved) + 1))
        return (Outcome){.exhausted = true,
                         .reason = g_strdup("a candidate took the branch when traced but not when run natively; the "
                                            "target may depend on time or randomness")};
    see_to_the_end(engine, &solved);
    return (Outcome){.solved = g_steal_pointer(&solved), .method = method};
}

Outcome attempt_side(Engine *engine, const Trace *trace, unsigned index, const Side *side, enum effort effort,
                     bool is_new_edge)
{
    TacticInput input = {.is_new = is_new_edge};
    Attempt *attempt = &input.attempt;
    *attempt =
        (Attempt){.negation = {engine, trace, index, side->destination, .budget = engine_budget(engine, effort, trace),
                               .func = attempt_run_candidate, .data = attempt},
                  .side = side,
                  .may_solve_again = true};
    if (!tactics_run(AT_BLOCKER, &input))
        return (Outcome){.exhausted = effort > EFFORT_QUICK && !attempt->negation.undecided,
                         .reason = explain_failure(&attempt->negation)};
    return confirm(engine, attempt->solved, side, attempt->method);
}

typedef struct {
    const Attempt *attempt;
    char *reason;
} Miss;

/* The last trace to come is that of the proposal itself, as far as it could be repaired. */
static void describe_miss(const Trace *trace, void *data)
{
    Miss *miss = data;
    const Negation *negation = &miss->attempt->negation;
    g_free(miss->reason);
    miss->reason =
        miss_text(negation->engine->launcher->modules, negation->trace, negation->index, miss->attempt->side, trace);
}

Outcome attempt_proposal(Engine *engine, const Trace *trace, unsigned index, const Side *side, GBytes *proposal)
{
    /* An LLM may have written a checksum too, and wrongly, so only the bytes that the branch reads are locked. */
    g_autoptr(GArray) meant = trace_offsets_at(trace, index);
    /* The answer was paid for, so a busy host must not lose it: it gets the time of a longer effort. */
    Budget budget = {EFFORT_QUICK, engine_budget(engine, EFFORT_STEADY, trace).deadline};
    Attempt attempt = {.negation = {engine, trace, index, side->destination, .budget = budget},
                       .side = side,
                       .may_solve_again = true,
                       .meant = meant};
    Miss miss = {.attempt = &attempt};
    engine->on_miss = describe_miss;
    engine->on_miss_data = &miss;
    attempt_run_candidate(proposal, "model", &attempt);
    engine->on_miss = NULL;
    engine->on_miss_data = NULL;
    g_autofree char *last = g_steal_pointer(&miss.reason);
    if (attempt.solved)
        return confirm(engine, attempt.solved, side, "model");
    g_autoptr(Trace) as_given = engine_trace_like(engine, proposal, trace);
    if (as_given)
        describe_miss(as_given, &miss);
    g_autofree char *first = miss.reason ? miss.reason : g_strdup("the target could not be started");
    bool repaired = as_given && last && find_counterpart(trace, index, as_given) < 0 && !g_str_equal(first, last);
    return (Outcome){.exhausted = true,
                     .reason = g_strjoin(". With that repaired, ", first, repaired ? last : NULL, NULL)};
}

Trace *attempt_variant(Engine *engine, const Trace *trace, unsigned index, const Side *side, GBytes *variant,
                       double deadline)
{
    bool resized = g_bytes_get_size(variant) != g_bytes_get_size(trace->input);
    g_autoptr(GArray) varied = resized ? offsets_new() : offsets_changed(trace->input, variant);
    Attempt attempt = {.negation = {engine, trace, index, side->destination, .restrictions.locked = varied,
                                    .budget = {EFFORT_QUICK, deadline}, .is_repair = true},
                       .side = side,
                       .may_solve_again = true};
    attempt_run_candidate(variant, "variant", &attempt);
    return attempt.solved;
}
