/*
 * One forced trace shows every check that fails, and all are solved from it. Another trace follows, since one checksum
 * may cover another, so the rounds grow with the nesting and not with the number of records.
 */
#include "solve/repair.h"

#include "base/duration.h"
#include "solve/candidates.h"
#include "solve/diverge.h"

enum { MAX_ROUNDS = 256 };
#define SECONDS_FOR_ONE_CHECK 0.5

typedef struct {
    Solver *solver;
    GHashTable *guards;
    const GArray *locked;
    double deadline;
    Repair *repair;
    uint32_t refused_execution;
    uint8_t *bytes; /* of the next round's input */
} Round;

void repair_free(Repair *repair)
{
    if (!repair)
        return;
    trace_free(repair->trace);
    g_hash_table_unref(repair->mended);
    g_free(repair);
}

static Place passing_side(const Round *round, Place place)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(round->guards, GSIZE_TO_POINTER(place)));
}

/* 0 unless the event is a guard's. */
static Place guard_of(const Round *round, const Event *event)
{
    Place place = event_has_two_sides(event) ? trace_site(round->repair->trace, event)->place : 0;
    return place && passing_side(round, place) ? place : 0;
}

static bool take_changes(GBytes *candidate, const char *method G_GNUC_UNUSED, void *data)
{
    const Round *round = data;
    GBytes *input = round->repair->trace->input;
    if (g_bytes_get_size(candidate) != g_bytes_get_size(input))
        return false;
    const uint8_t *bytes = g_bytes_get_data(candidate, NULL);
    g_autoptr(GArray) changed = offsets_changed(input, candidate);
    for (unsigned i = 0; i < changed->len; i++)
        round->bytes[offsets_at(changed, i)] = bytes[offsets_at(changed, i)];
    return changed->len > 0;
}

/* What made the find interesting lies in the bytes that later branches look at, and in those of inner guards. */
static GArray *bytes_that_matter_after(const Round *round, unsigned index)
{
    const Trace *trace = round->repair->trace;
    g_autoptr(GArray) inner = g_array_new(false, false, sizeof(NodeId));
    const Node *own = graph_node(trace->graph, trace_event(trace, index)->condition);
    for (unsigned i = 0; i < trace->events->len; i++) {
        const Event *event = trace_event(trace, i);
        const Node *node = graph_node(trace->graph, event->condition);
        if (guard_of(round, event) && node->last - node->first < own->last - own->first)
            g_array_append_val(inner, event->condition);
    }
    GArray *offsets = offsets_read_by(trace->graph, (const NodeId *)(void *)inner->data, inner->len, 0);
    g_autoptr(GArray) checked = offsets_checked_by(trace, index + 1, trace->events->len);
    offsets_add(offsets, checked);
    return offsets;
}

static bool satisfy(Round *round, unsigned index, Place destination)
{
    const Trace *trace = round->repair->trace;
    Search search = {round->solver,
                     trace,
                     index,
                     destination,
                     .restraints.locked = round->locked,
                     .deadline = MIN(seconds_now() + SECONDS_FOR_ONE_CHECK + 4 * trace->seconds, round->deadline),
                     .is_repair = true,
                     .func = take_changes,
                     .data = round};
    Value goal = trace_condition_for(trace, trace_event(trace, index), destination);
    if (literals_difficulty(trace->graph, goal) == DIFFICULTY_STORED && candidates_offer_stored(&search))
        return true;
    g_autoptr(GArray) avoided = bytes_that_matter_after(round, index);
    search.restraints.avoided = avoided;
    return candidates_offer(&search);
}

/* The input with this trace's failures solved; NULL if it has none to solve. */
static GBytes *solve_round(Round *round)
{
    Repair *repair = round->repair;
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(repair->trace->input, &size);
    g_autofree uint8_t *next = round->bytes = g_memdup2(bytes, size);
    bool solved_any = false;
    for (unsigned i = 0; i < repair->trace->events->len; i++) {
        const Event *event = trace_event(repair->trace, i);
        if (!event->forced)
            continue;
        Place place = guard_of(round, event);
        if (place == repair->refused && event->execution == round->refused_execution)
            break;
        if (!satisfy(round, i, passing_side(round, place))) {
            repair->refused = place;
            round->refused_execution = event->execution;
            break;
        }
        g_hash_table_add(repair->mended, GSIZE_TO_POINTER(place));
        solved_any = true;
    }
    return solved_any ? g_bytes_new_take(g_steal_pointer(&next), size) : NULL;
}

/* Where its outcome does not depend on the input, a guard is not forced, and cannot be satisfied. */
static Place guard_that_turned_away(const Round *round)
{
    const GArray *visits = round->repair->trace->visits;
    for (unsigned i = 0; i < visits->len; i++) {
        const Visit *visit = &g_array_index(visits, Visit, i);
        Place passing = passing_side(round, visit->place);
        for (unsigned side = 0; passing && side < 2; side++) {
            if (visit->destinations[side] && visit->destinations[side] != passing)
                return visit->place;
        }
    }
    return 0;
}

/* From the last trace alone, so that what an earlier round believed does not count. */
static void conclude(const Round *round)
{
    Repair *repair = round->repair;
    g_autoptr(GHashTable) solved = g_steal_pointer(&repair->mended);
    repair->mended = g_hash_table_new(NULL, NULL);
    repair->refused = 0;
    for (unsigned i = 0; i < repair->trace->events->len && !repair->refused; i++) {
        const Event *event = trace_event(repair->trace, i);
        Place place = guard_of(round, event);
        if (event->forced) {
            repair->refused = place;
        } else if (g_hash_table_contains(solved, GSIZE_TO_POINTER(place))) {
            g_hash_table_add(repair->mended, GSIZE_TO_POINTER(place));
            repair->last = place;
        } else if (place && g_hash_table_size(repair->mended) == 0) {
            repair->last = place;
        }
    }
    if (!repair->refused)
        repair->refused = guard_that_turned_away(round);
}

static bool run_rounds(Round *round, GBytes *first)
{
    Repair *repair = round->repair;
    /* Two guards that undo each other come back to an input. */
    g_autoptr(GHashTable) tried = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (GBytes *next = g_bytes_ref(first); next; next = solve_round(round)) {
        g_autoptr(GBytes) input = next;
        g_clear_pointer(&repair->trace, trace_free);
        repair->trace = solver_trace(round->solver, input, round->deadline - seconds_now(), 0, NULL);
        if (!repair->trace || seconds_now() > round->deadline)
            return false;
        if (g_hash_table_size(tried) == 0)
            repair->crashed_when_forced = repair->trace->ending == ENDING_CRASHED;
        if (!g_hash_table_add(tried, g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, input)) ||
            g_hash_table_size(tried) > MAX_ROUNDS)
            break;
    }
    return seconds_now() <= round->deadline;
}

Repair *repair_input(Solver *solver, GHashTable *guards, GBytes *input, const GArray *locked, double seconds)
{
    g_autoptr(Repair) repair = g_new0(Repair, 1);
    repair->mended = g_hash_table_new(NULL, NULL);
    Round round = {solver, guards, locked, MIN(seconds_now() + seconds, solver->deadline), .repair = repair};
    tracer_force(solver->tracer, guards);
    bool finished = run_rounds(&round, input);
    tracer_force(solver->tracer, NULL);
    if (!finished)
        return NULL;
    conclude(&round);
    return g_steal_pointer(&repair);
}
