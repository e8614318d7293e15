#include "engine/search/attempt.h"

#include "common/base/duration.h"
#include "engine/describe/event_text.h"
#include "engine/process/replay.h"
#include "engine/search/candidate_loop.h"
#include "engine/trace/divergence.h"

enum { HASH_DEPTH = 100 };

static char *explain_failure(const Search *search)
{
    const Trace *trace = search->trace;
    Value goal = trace_condition_for(trace, trace_event(trace, search->index), search->destination);
    unsigned bits = literals_equated_bits(trace->graph, goal), bytes = bytes_read_at(trace, search->index);
    if (!search->undecided && search->offered == 0)
        return g_strdup("no input on this path can satisfy the condition; it needs a seed that gets here another way");
    if (!search->undecided)
        return g_strdup(
            "the condition contradicts an earlier check on this path; it needs a seed that gets here another way");
    if (bits >= 32 && graph_node(trace->graph, goal.node)->depth >= HASH_DEPTH)
        return g_strdup_printf("%u bits computed from %u bytes by a long non-linear function must have a given value, "
                               "as in a hash preimage; add a seed that passes, or disable the check for fuzzing",
                               bits, bytes);
    if (search->offered > 0)
        return g_strdup_printf("%u candidates satisfied the condition, but each failed an earlier check that could not "
                               "be repaired in time",
                               search->offered);
    return g_strdup_printf("no method found values for the %u bytes in time; raise Z3_TIMEOUT_SECONDS, or add a seed "
                           "that passes",
                           bytes);
}

/* The code behind a gate may take far longer than the replay allowed for. A hang is not waited for again. */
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
    Aim aim = {
        .search = {engine, trace, index, side->destination, .effort = effort}, .side = side, .may_solve_again = true};
    search_allot_time(&aim.search, effort);
    g_autoptr(Trace) solved = aim_pursue(&aim);
    bool is_impossible = !aim.search.undecided;
    if (!solved)
        solved = aim_stretch(&aim);
    if (!solved && is_impossible && is_new_edge && effort == EFFORT_STEADY)
        solved = aim_detour(&aim);
    if (!solved)
        return (Outcome){.exhausted = effort > EFFORT_QUICK && !aim.search.undecided,
                         .reason = explain_failure(&aim.search)};
    return confirm(engine, g_steal_pointer(&solved), side, aim.method);
}

typedef struct {
    const Aim *aim;
    char *reason;
} Miss;

/* The last to come is the proposal itself, as far as it could be repaired. */
static void describe_miss(const Trace *trace, void *data)
{
    Miss *miss = data;
    const Search *search = &miss->aim->search;
    g_free(miss->reason);
    miss->reason = miss_text(search->engine->launcher->modules, search->trace, search->index, miss->aim->side, trace);
}

Outcome attempt_proposal(Engine *engine, const Trace *trace, unsigned index, const Side *side, GBytes *proposal)
{
    /* A model may have written a checksum too, and wrongly, so only the bytes that the branch reads are its word. */
    g_autoptr(GArray) meant = offsets_read_by(trace->graph, &trace_event(trace, index)->condition, 1, 0);
    Aim aim = {.search = {engine, trace, index, side->destination, .effort = EFFORT_QUICK},
               .side = side,
               .may_solve_again = true,
               .meant = meant};
    search_allot_time(&aim.search, EFFORT_STEADY); /* it was paid for, so a busy host must not lose it */
    Miss miss = {.aim = &aim};
    engine->on_miss = describe_miss;
    engine->on_miss_data = &miss;
    aim_try(proposal, "model", &aim);
    engine->on_miss = NULL;
    engine->on_miss_data = NULL;
    g_autofree char *last = g_steal_pointer(&miss.reason);
    if (aim.solved)
        return confirm(engine, aim.solved, side, "model");
    g_autoptr(Trace) as_given = engine_trace(engine, proposal, replay_seconds(trace), 0, NULL);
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
    Aim aim = {.search = {engine, trace, index, side->destination, .restrictions.locked = varied, .deadline = deadline,
                          .is_repair = true},
               .side = side,
               .may_solve_again = true};
    aim_try(variant, "variant", &aim);
    return aim.solved;
}
