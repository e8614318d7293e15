/*
 * A native run tells whether any guard fails. If so, one trace with the guards bypassed shows the failing checks, and
 * all are solved from it. One checksum may cover another, so the rounds grow with the nesting, though not with the
 * number of records.
 *
 * A residue is restored in bytes that later branches do not look at, where there are such. If a later guard cannot be
 * satisfied, the input is still delivered for the earlier ones that it now passes.
 */
#include "engine/checksum/checksum_repair.h"

#include "common/base/duration.h"
#include "engine/search/loop/branch_negation.h"
#include "engine/trace/divergence.h"

enum { MAX_ROUNDS = 256 };
#define SECONDS_FOR_ONE_CHECK 0.5

typedef struct {
    Engine *engine;
    GHashTable *guards;
    const GArray *locked;
    double deadline;
    Repair *repair;
    GHashTable *solved; /* of Place, in any round */
    Trace *trace;       /* of this round */
    uint8_t *bytes;     /* of the next round's input */
} Round;

void repair_free(Repair *repair)
{
    if (!repair)
        return;
    g_bytes_unref(repair->input);
    g_hash_table_unref(repair->repaired);
    g_free(repair);
}

static Place passing_side(const Round *round, Place place)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(round->guards, GSIZE_TO_POINTER(place)));
}

/* 0 unless the event is a guard's. */
static Place guard_of(const Round *round, const Event *event)
{
    Place place = event_has_two_sides(event) ? trace_site(round->trace, event)->place : 0;
    return place && passing_side(round, place) ? place : 0;
}

static bool take_changes(GBytes *candidate, const char *method G_GNUC_UNUSED, void *data)
{
    const Round *round = data;
    GBytes *input = round->trace->input;
    if (g_bytes_get_size(candidate) != g_bytes_get_size(input))
        return false;
    const uint8_t *bytes = g_bytes_get_data(candidate, NULL);
    g_autoptr(GArray) changed = offsets_changed(input, candidate);
    for (unsigned i = 0; i < changed->len; i++)
        round->bytes[offsets_at(changed, i)] = bytes[offsets_at(changed, i)];
    return changed->len > 0;
}

/* What made the input interesting lies in the bytes that later branches look at, and in those of inner guards. */
static GArray *bytes_that_matter_after(const Round *round, unsigned index)
{
    const Trace *trace = round->trace;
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
    const Trace *trace = round->trace;
    Negation negation = {
        round->engine,
        trace,
        index,
        destination,
        .restrictions.locked = round->locked,
        .budget = {EFFORT_QUICK, MIN(seconds_now() + SECONDS_FOR_ONE_CHECK + 4 * trace->seconds, round->deadline)},
        .is_repair = true,
        .func = take_changes,
        .data = round};
    Value goal = trace_condition_for(trace, trace_event(trace, index), destination);
    if (literals_difficulty(trace->graph, goal) == DIFFICULTY_STORED && negation_solve_stored(&negation))
        return true;
    g_autoptr(GArray) avoided = bytes_that_matter_after(round, index);
    negation.restrictions.avoided = avoided;
    return negation_solve(&negation);
}

/* The input with its failures solved, up to the first that cannot be; NULL if that is the very first. */
static GBytes *solve_round(Round *round)
{
    GBytes *input = round->repair->input;
    g_autoptr(Trace) trace = round->trace =
        engine_trace(round->engine, input, round->deadline - seconds_now(), 0, NULL);
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(input, &size);
    g_autofree uint8_t *next = round->bytes = g_memdup2(bytes, size);
    bool solved_any = false;
    for (unsigned i = 0; trace && i < trace->events->len; i++) {
        const Event *event = trace_event(trace, i);
        if (!event->bypassed)
            continue;
        Place place = guard_of(round, event);
        if (!satisfy(round, i, passing_side(round, place)))
            break;
        g_hash_table_add(round->solved, GSIZE_TO_POINTER(place));
        solved_any = true;
    }
    return solved_any ? g_bytes_new_take(g_steal_pointer(&next), size) : NULL;
}

static bool on_guard(Place place, Place destination, void *data)
{
    const Round *round = data;
    Repair *repair = round->repair;
    if (destination != passing_side(round, place)) {
        repair->refused = place;
        return false;
    }
    bool repaired = g_hash_table_contains(round->solved, GSIZE_TO_POINTER(place));
    if (repaired)
        g_hash_table_add(repair->repaired, GSIZE_TO_POINTER(place));
    if (repaired || g_hash_table_size(repair->repaired) == 0)
        repair->last = place;
    return true;
}

/* The last replay alone decides, whatever the solver believed. */
static void run_rounds(Round *round)
{
    Repair *repair = round->repair;
    Launcher *launcher = round->engine->launcher;
    /* Two guards that undo each other come back to an input. */
    g_autoptr(GHashTable) tried = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (;;) {
        g_hash_table_remove_all(repair->repaired);
        repair->last = repair->refused = 0;
        repair->replay = replay_watching(launcher, repair->input, round->guards, on_guard, round, round->deadline);
        bool go_on = repair->refused && g_hash_table_size(tried) < MAX_ROUNDS &&
                     g_hash_table_add(tried, g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, repair->input));
        GBytes *next = go_on ? solve_round(round) : NULL;
        if (!next)
            break;
        g_bytes_unref(repair->input);
        repair->input = next;
    }
    if (repair->refused || repair->replay.ending == ENDING_CRASHED)
        repair->replay = replay_input(launcher, repair->input, round->deadline);
}

Repair *repair_until(Engine *engine, GHashTable *guards, GBytes *input, const GArray *locked, double seconds)
{
    Repair *repair = g_new(Repair, 1);
    *repair = (Repair){.input = g_bytes_ref(input), .repaired = g_hash_table_new(NULL, NULL)};
    g_autoptr(GHashTable) solved = g_hash_table_new(NULL, NULL);
    Round round = {engine,           guards,          locked, MIN(seconds_now() + seconds, engine->deadline),
                   .repair = repair, .solved = solved};
    tracer_bypass_briefly(engine->tracer, guards);
    /* The rounds' inputs are half repaired, and only the last says anything of the real program. */
    void (*on_failed_run)(GBytes *, Replay, bool, void *) = engine->on_failed_run;
    engine->on_failed_run = NULL;
    run_rounds(&round);
    engine->on_failed_run = on_failed_run;
    tracer_bypass(engine->tracer, NULL);
    engine_note_ending(engine, repair->input, repair->replay);
    return repair;
}

Repair *repair_input(Engine *engine, GHashTable *guards, GBytes *input, const GArray *locked, double seconds)
{
    g_autoptr(Repair) repair = repair_until(engine, guards, input, locked, seconds);
    bool ended = repair->replay.ending == ENDING_EXITED || repair->replay.ending == ENDING_CRASHED;
    return ended ? g_steal_pointer(&repair) : NULL;
}
