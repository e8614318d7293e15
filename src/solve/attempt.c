/* Replays each candidate and, where it now fails an earlier check, repairs that check and replays again. */
#include "solve/attempt.h"

#include "base/duration.h"
#include "base/log.h"
#include "solve/diverge.h"
#include "solve/narrate.h"
#include "solve/resize.h"
#include "target/replay.h"

enum {
    MAX_DEPTH = 4,
    MAX_REPAIRS = 80,
    MAX_CANDIDATES_OF_A_REPAIR = 3,
    MAX_STRETCHED_BYTES = 256,
    MAX_CHOICES_BEFORE = 8,
    MAX_FUTILE_STRETCHES = 3,
    HASH_DEPTH = 100
};

/* One branch to take: the blocker itself, or an earlier check that a candidate broke. */
typedef struct {
    Search search;
    const Side *side; /* of the blocker; NULL for a repair */
    unsigned depth;
    bool may_solve_again; /* if a candidate gets to the branch and goes the old way */
    unsigned old_size;    /* when stretching: the bytes that the goal read before */
    const GArray *meant;  /* if set, other changes of a candidate may be undone by a repair */
    bool same_size, arrived;
    Trace *solved;
    const char *method;
} Aim;

Trace *solver_trace(Solver *solver, GBytes *input, double seconds, Place merge_towards, GError **error)
{
    TraceOptions options = {.deadline = MIN(seconds_now() + MIN(seconds, TRACE_MAX_SECONDS), solver->deadline),
                            .merge_towards = merge_towards};
    solver->traced++;
    return tracer_run(solver->tracer, input, &options, error);
}

static double replay_seconds(const Trace *original)
{
    return 1 + 4 * original->seconds;
}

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

static bool reaches_aim(const Aim *aim, const Trace *trace)
{
    const Search *search = &aim->search;
    int counterpart = find_counterpart(search->trace, search->index, trace);
    for (unsigned i = 0; i < trace->events->len; i++) {
        const Event *event = trace_event(trace, i);
        if (((int)i == counterpart || (aim->side && side_is_decided_by(aim->side, trace, event))) &&
            trace_destination(trace, event) == search->destination)
            return true;
    }
    return aim->side && took_unseen(trace, aim->side);
}

static bool try_candidate(GBytes *input, const char *method, void *data);

/* A further aim on the way to `outer`, in a candidate's trace. */
static Aim aim_within(const Aim *outer, const Trace *trace, unsigned index, Place destination)
{
    Aim aim = {.search = outer->search, .depth = outer->depth + 1};
    aim.search.trace = trace;
    aim.search.index = index;
    aim.search.destination = destination;
    aim.search.offered = 0;
    return aim;
}

static Trace *pursue(Aim *aim)
{
    aim->search.func = try_candidate;
    aim->search.data = aim;
    candidates_offer(&aim->search);
    return g_steal_pointer(&aim->solved);
}

static Trace *repair(const Aim *aim, const Trace *trace, const GArray *locked)
{
    const Search *search = &aim->search;
    Divergence divergence = {0};
    if (!find_divergence(search->trace, search->index, trace, &divergence))
        return NULL;
    /* A stretched field may upset a checksum, or the choices just before its own; anything else was the wrong field. */
    if (aim->old_size && !divergence.is_guard && search->index - divergence.original_index > MAX_CHOICES_BEFORE)
        return NULL;
    log_debug("repairing event %u at depth %u", divergence.index, aim->depth);
    g_autoptr(GArray) avoided = offsets_checked_by(search->trace, divergence.original_index + 1, search->index + 1);
    if (search->restraints.avoided)
        offsets_add(avoided, search->restraints.avoided);
    Aim inner = aim_within(aim, trace, divergence.index, divergence.destination);
    inner.search.restraints = (Restraints){locked, avoided};
    inner.search.is_repair = true;
    return pursue(&inner);
}

static unsigned bytes_read_at(const Trace *trace, unsigned index)
{
    g_autoptr(GArray) offsets = offsets_read_by(trace->graph, &trace_event(trace, index)->condition, 1, 0);
    return offsets->len;
}

/* The candidate's own trace may tell more than the original's did: a moved field, a longer word, a new "constant". */
static Trace *solve_again(Aim *aim, const Trace *trace, unsigned index)
{
    aim->arrived = true;
    aim->same_size = aim->old_size && bytes_read_at(trace, index) == aim->old_size;
    if (!aim->may_solve_again || aim->same_size)
        return NULL;
    aim->may_solve_again = aim->old_size > 0;
    Aim again = aim_within(aim, trace, index, aim->search.destination);
    again.side = aim->side;
    Trace *solved = pursue(&again);
    aim->search.undecided |= again.search.undecided;
    return solved;
}

static Trace *improve(Aim *aim, const Trace *trace, const GArray *locked)
{
    int arrived = find_counterpart(aim->search.trace, aim->search.index, trace);
    Trace *better = arrived >= 0 ? solve_again(aim, trace, (unsigned)arrived) : NULL;
    /* In a loop over records, a broken one may be dropped and the branch then reached for the next. */
    return better || aim->same_size ? better : repair(aim, trace, locked);
}

static bool try_candidate(GBytes *input, const char *method, void *data)
{
    Aim *aim = data;
    const Search *search = &aim->search;
    Solver *solver = search->solver;
    /* After a change of length, offsets no longer tell which bytes were set. */
    bool resized = g_bytes_get_size(input) != g_bytes_get_size(search->trace->input);
    g_autoptr(GArray) locked = resized ? offsets_new() : offsets_changed(search->trace->input, input);
    if (aim->meant) {
        g_autoptr(GArray) incidental = g_array_copy(locked);
        offsets_remove(incidental, aim->meant);
        offsets_remove(locked, incidental);
    }
    if (search->restraints.locked)
        offsets_add(locked, search->restraints.locked);

    Trace *trace = solver_trace(solver, input, replay_seconds(search->trace), 0, NULL);
    for (unsigned repairs = 0; trace && !reaches_aim(aim, trace); repairs++) {
        Trace *next = aim->depth < MAX_DEPTH && repairs < MAX_REPAIRS ? improve(aim, trace, locked) : NULL;
        if (!next && solver->on_miss)
            solver->on_miss(trace, solver->on_miss_data);
        trace_free(trace);
        trace = next;
    }
    aim->solved = trace;
    aim->method = method;
    return trace || (!aim->side && search->offered >= MAX_CANDIDATES_OF_A_REPAIR);
}

/* Replays take a share of the time that grows with the target; the last effort has whatever is left. */
static void allot_time(Search *search, enum effort effort)
{
    static const double seconds[EFFORTS] = {0.8, 3, G_MAXUINT}, replays[EFFORTS] = {40, 200, 0};
    double allotted = seconds[effort] + replays[effort] * search->trace->seconds;
    search->deadline = MIN(seconds_now() + allotted, search->solver->deadline);
}

static bool try_stretch(Aim *aim, const Run *runs, unsigned count, int change)
{
    g_autoptr(GBytes) input = resize_runs(aim->search.trace->input, runs, count, change, true);
    if (!input || seconds_now() >= aim->search.deadline)
        return false;
    if (try_candidate(input, "longer or shorter field", aim))
        return true;
    /* Some parsers skip leading zeros, which then add no digit to solve for. */
    g_autoptr(GBytes) other = aim->same_size ? resize_runs(aim->search.trace->input, runs, count, change, false) : NULL;
    return other && !g_bytes_equal(other, input) && try_candidate(other, "longer or shorter field", aim);
}

/* A word or number may be too short for any of its values to pass. Fields at fixed offsets show at the first try. */
static Trace *stretch(Aim *aim, enum effort effort)
{
    static const int changes[] = {4, 1, 2, -1, 8, 3, -2, -3, 5, 6, 7, -4, 9, 10, 11, 12, 13, 14, 15, 16, 20, 24, 32};
    const Trace *trace = aim->search.trace;
    g_autoptr(GArray) needed = offsets_read_by(trace->graph, &trace_event(trace, aim->search.index)->condition, 1, 0);
    g_autoptr(GArray) runs = resize_find_runs(needed);
    if (needed->len == 0 || needed->len > MAX_STRETCHED_BYTES)
        return NULL;
    Aim stretching = *aim;
    allot_time(&stretching.search, effort);
    stretching.old_size = needed->len;
    stretching.may_solve_again = true;
    stretching.search.effort = effort == EFFORT_FULL ? EFFORT_STEADY : EFFORT_QUICK;
    /* All runs at once, then each alone. */
    g_autofree unsigned *futile = g_new0(unsigned, runs->len + 1);
    static const size_t tried[EFFORTS] = {1, G_N_ELEMENTS(changes), 5};
    for (size_t c = 0; c < tried[effort]; c++) {
        for (unsigned r = runs->len == 1; r <= runs->len; r++) {
            const Run *first = &g_array_index(runs, Run, r ? r - 1 : 0);
            stretching.same_size = stretching.arrived = false;
            if (futile[r] >= MAX_FUTILE_STRETCHES)
                continue;
            if (try_stretch(&stretching, first, r ? 1 : runs->len, changes[c])) {
                aim->method = stretching.method;
                return stretching.solved;
            }
            if (changes[c] > 0)
                futile[r] = stretching.same_size ? MAX_FUTILE_STRETCHES : stretching.arrived ? 0 : futile[r] + 1;
        }
    }
    aim->search.undecided |= stretching.search.undecided;
    return NULL;
}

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
static void see_to_the_end(Solver *solver, Trace **solved)
{
    if ((*solved)->ending != ENDING_TIMED_OUT ||
        replay_input(solver->launcher, (*solved)->input, MIN(seconds_now() + 0.5, solver->deadline)).ending ==
            ENDING_TIMED_OUT)
        return;
    Trace *longer = solver_trace(solver, (*solved)->input, TRACE_MAX_SECONDS, 0, NULL);
    bool better = longer && longer->instructions > (*solved)->instructions;
    trace_free(better ? *solved : longer);
    *solved = better ? longer : *solved;
}

/* Takes the trace. */
static Outcome confirm(Solver *solver, Trace *taken, const Side *side, const char *method)
{
    g_autoptr(Trace) solved = taken;
    if (!confirm_branch(solver->launcher, solved->input, side->place, side->destination,
                        seconds_now() + replay_seconds(solved) + 1))
        return (Outcome){.exhausted = true,
                         .reason = g_strdup("a candidate took the branch when traced but not when run natively; the "
                                            "target may depend on time or randomness")};
    see_to_the_end(solver, &solved);
    return (Outcome){.solved = g_steal_pointer(&solved), .method = method};
}

Outcome attempt_side(Solver *solver, const Trace *trace, unsigned index, const Side *side, enum effort effort)
{
    Aim aim = {
        .search = {solver, trace, index, side->destination, .effort = effort}, .side = side, .may_solve_again = true};
    allot_time(&aim.search, effort);
    g_autoptr(Trace) solved = pursue(&aim);
    if (!solved)
        solved = stretch(&aim, effort);
    if (!solved)
        return (Outcome){.exhausted = effort > EFFORT_QUICK && !aim.search.undecided,
                         .reason = explain_failure(&aim.search)};
    return confirm(solver, g_steal_pointer(&solved), side, aim.method);
}

typedef struct {
    const Aim *aim;
    char *reason;
} Miss;

/* The last to come is the proposal itself, as far as it could be repaired. */
static void narrate(const Trace *trace, void *data)
{
    Miss *miss = data;
    const Search *search = &miss->aim->search;
    g_free(miss->reason);
    miss->reason =
        narrate_miss(search->solver->launcher->modules, search->trace, search->index, miss->aim->side, trace);
}

Outcome attempt_proposal(Solver *solver, const Trace *trace, unsigned index, const Side *side, GBytes *proposal)
{
    /* A model may have written a checksum too, and wrongly, so only the bytes that the branch reads are its word. */
    g_autoptr(GArray) meant = offsets_read_by(trace->graph, &trace_event(trace, index)->condition, 1, 0);
    Aim aim = {.search = {solver, trace, index, side->destination, .effort = EFFORT_QUICK},
               .side = side,
               .may_solve_again = true,
               .meant = meant};
    allot_time(&aim.search, EFFORT_STEADY); /* it was paid for, so a busy host must not lose it */
    Miss miss = {.aim = &aim};
    solver->on_miss = narrate;
    solver->on_miss_data = &miss;
    try_candidate(proposal, "model", &aim);
    solver->on_miss = NULL;
    solver->on_miss_data = NULL;
    g_autofree char *last = g_steal_pointer(&miss.reason);
    if (aim.solved)
        return confirm(solver, aim.solved, side, "model");
    g_autoptr(Trace) as_given = solver_trace(solver, proposal, replay_seconds(trace), 0, NULL);
    if (as_given)
        narrate(as_given, &miss);
    g_autofree char *first = miss.reason ? miss.reason : g_strdup("the target could not be started");
    bool repaired = as_given && last && find_counterpart(trace, index, as_given) < 0 && !g_str_equal(first, last);
    return (Outcome){.exhausted = true,
                     .reason = g_strjoin(". With that repaired, ", first, repaired ? last : NULL, NULL)};
}

Trace *attempt_variant(Solver *solver, const Trace *trace, unsigned index, const Side *side, GBytes *variant,
                       double deadline)
{
    bool resized = g_bytes_get_size(variant) != g_bytes_get_size(trace->input);
    g_autoptr(GArray) varied = resized ? offsets_new() : offsets_changed(trace->input, variant);
    Aim aim = {.search = {solver, trace, index, side->destination, .restraints.locked = varied, .deadline = deadline,
                          .is_repair = true},
               .side = side,
               .may_solve_again = true};
    try_candidate(variant, "variant", &aim);
    return aim.solved;
}
