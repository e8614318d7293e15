#include "engine/search/blocker_attempt.h"

#include "common/base/duration.h"
#include "engine/describe/event_text.h"
#include "engine/process/replay.h"
#include "engine/search/tactics/tactic_table.h"
#include "engine/trace/divergence.h"

enum { HASH_DEPTH = 100 };

/* What became of the candidates of one attempt. It stands in front of the engine's own on_miss. */
typedef struct {
    const Negation *negation;
    void (*on_miss)(const Trace *trace, void *data);
    void *on_miss_data;
    int conflict;        /* the index of the earlier event that a candidate failed; or -1 */
    bool is_from_resize; /* one of the same size would tell more */
    bool arrived;        /* some candidate got to the branch */
} Misses;

static void note_miss(const Trace *trace, void *data)
{
    Misses *misses = data;
    const Negation *negation = misses->negation;
    bool is_resized = g_bytes_get_size(trace->input) != g_bytes_get_size(negation->trace->input);
    Divergence divergence = {0};
    if (misses->conflict < 0 || (misses->is_from_resize && !is_resized)) {
        bool arrived = find_counterpart(negation->trace, negation->index, trace) >= 0;
        misses->arrived |= arrived;
        if (!arrived && find_divergence(negation->trace, negation->index, trace, &divergence)) {
            misses->conflict = (int)divergence.original_index;
            misses->is_from_resize = is_resized;
        }
    }
    if (misses->on_miss)
        misses->on_miss(trace, misses->on_miss_data);
}

static char *explain_conflict(const Negation *negation, unsigned index)
{
    const Trace *trace = negation->trace;
    const Event *event = trace_event(trace, index);
    const Site *site = trace_site(trace, event);
    g_autofree char *place =
        place_text(negation->engine->launcher->modules, site->in_runtime && site->caller ? site->caller : site->place);
    g_autofree char *condition = condition_text(trace, index, trace_destination(trace, event));
    if (negation->undecided)
        return g_strdup_printf("each candidate failed an earlier check that could not be repaired in time, such as "
                               "that in %s, which needs %s",
                               place, condition);
    return g_strdup_printf("the condition conflicts with the earlier check in %s, which needs %s; add a seed that "
                           "gets here another way",
                           place, condition);
}

/* A trace holds lengths, addresses and the path fixed, so even a formula with no answer proves nothing of the target.
 */
static char *explain_failure(const Negation *negation, const Misses *misses)
{
    const Trace *trace = negation->trace;
    Value goal = trace_condition_for(trace, trace_event(trace, negation->index), negation->destination);
    g_autoptr(GArray) offsets = trace_offsets_at(trace, negation->index);
    g_autofree char *bytes = offsets_text(offsets);
    unsigned bits = literals_equated_bits(trace->graph, goal);
    if (negation->undecided && bits >= 32 && graph_node(trace->graph, goal.node)->depth >= HASH_DEPTH)
        return g_strdup_printf("%u bits computed from %u bytes by a long non-linear function must have a given value, "
                               "as in a hash preimage; add a seed that passes, or disable the check for fuzzing",
                               bits, offsets->len);
    if (negation->offered > 0 && misses->conflict >= 0)
        return explain_conflict(negation, (unsigned)misses->conflict);
    if (negation->offered > 0)
        return g_strdup_printf("candidates satisfied the condition as it was traced, but %s; it depends on more than "
                               "aafl followed, so add a seed that passes",
                               misses->arrived ? "still went the old way" : "did not get back to the branch");
    if (negation->undecided)
        return g_strdup_printf("no method found values for the %u bytes in time; raise Z3_TIMEOUT_SECONDS, or add a "
                               "seed that passes",
                               offsets->len);
    return g_strdup_printf("aafl found no %s%s that satisfies the condition as this path computes it; add a seed that "
                           "gets here another way",
                           offsets->len == 0   ? "length of the input"
                           : offsets->len == 1 ? "value of byte "
                                               : "value of bytes ",
                           offsets->len ? bytes : "");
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

/* A checksum may be tested after the branch, and the code behind the blocker only then. Takes the solution's trace. */
static Trace *with_later_checksums(Attempt *attempt)
{
    const Negation *negation = &attempt->negation;
    g_autoptr(Trace) solved = g_steal_pointer(&attempt->solved);
    int index = find_counterpart(negation->trace, negation->index, solved);
    g_autoptr(GArray) locked = index >= 0 ? trace_offsets_at(solved, (unsigned)index) : NULL;
    g_autoptr(Trace) repaired = locked ? repair_checksums(negation->engine, negation->trace, solved, locked) : NULL;
    return repaired && attempt_is_taken_by(attempt, repaired) ? g_steal_pointer(&repaired) : g_steal_pointer(&solved);
}

Outcome attempt_side(Engine *engine, const Trace *trace, unsigned index, const Side *side, enum effort effort,
                     bool is_new_edge)
{
    g_auto(Layout) layout = {trace, NULL};
    TacticInput input = {.is_new = is_new_edge, .layout = &layout};
    Attempt *attempt = &input.attempt;
    *attempt =
        (Attempt){.negation = {engine, trace, index, side->destination, .budget = engine_budget(engine, effort, trace),
                               .func = attempt_run_candidate, .data = attempt},
                  .side = side,
                  .may_solve_again = true};
    Misses misses = {&attempt->negation, engine->on_miss, engine->on_miss_data, .conflict = -1};
    engine->on_miss = note_miss;
    engine->on_miss_data = &misses;
    bool is_solved = tactics_run(AT_BLOCKER, &input);
    engine->on_miss = misses.on_miss;
    engine->on_miss_data = misses.on_miss_data;
    if (!is_solved)
        return (Outcome){.exhausted = effort > EFFORT_QUICK && !attempt->negation.undecided,
                         .reason = explain_failure(&attempt->negation, &misses)};
    return confirm(engine, with_later_checksums(attempt), side, attempt->method);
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
