#include "llm/uncovered/field_repair.h"

#include "common/base/duration.h"
#include "engine/checksum/checksum.h"
#include "engine/expr/expr_slice.h"
#include "engine/expr/offsets.h"
#include "engine/search/loop/branch_negation.h"

/* A wrong length ends the run, so it is sought among the last checks only. */
enum { MOST_ROUNDS = 64, LAST_CHECKS = 8, LENGTH_BYTES = 8, MOST_LENGTHS_TRIED = 1 << 16 };

typedef struct {
    Engine *engine;
    const Trace *trace;
    double deadline;
    GHashTable *tried; /* executions of checks */
} Round;

static bool take_candidate(GBytes *input, const char *method G_GNUC_UNUSED, void *data)
{
    *(GBytes **)data = g_bytes_ref(input);
    return true;
}

static GBytes *satisfy(const Round *round, unsigned index, Place destination, bool only_stored)
{
    GBytes *solved = NULL;
    Negation negation = {round->engine,
                         round->trace,
                         index,
                         destination,
                         .budget = {EFFORT_QUICK, round->deadline},
                         .is_repair = true,
                         .is_brief = true,
                         .func = take_candidate,
                         .data = &solved};
    if (!negation_solve_stored(&negation) && !only_stored)
        negation_solve(&negation);
    return solved;
}

/* Takes the input, which may be NULL. */
static Trace *trace_of(const Round *round, GBytes *changed)
{
    g_autoptr(GBytes) input = changed;
    double seconds = round->deadline - seconds_now();
    return input && seconds > 0 ? engine_trace(round->engine, input, seconds, 0, NULL) : NULL;
}

/* The same, but NULL if the run then ends sooner. Printing an error takes many instructions, so checks are counted. */
static Trace *trace_if_further(const Round *round, GBytes *changed)
{
    g_autoptr(Trace) trace = trace_of(round, changed);
    return trace && trace->events->len >= round->trace->events->len ? g_steal_pointer(&trace) : NULL;
}

static bool is_first_try(const Round *round, const Event *event)
{
    return g_hash_table_add(
        round->tried, GSIZE_TO_POINTER(trace_site(round->trace, event)->place ^ (uint64_t)event->execution << 32));
}

/* Where the event's equations would lead, if they do not hold; else 0. */
static Place failed_equation(const Trace *trace, const Event *event)
{
    Place destination = matching_destination(trace, event);
    return destination && destination != trace_destination(trace, event) ? destination : 0;
}

static Trace *repair_checksum(const Round *round)
{
    const Trace *trace = round->trace;
    for (unsigned i = 0; i < trace->events->len && seconds_now() < round->deadline; i++) {
        const Event *event = trace_event(trace, i);
        const Node *node = graph_node(trace->graph, event->condition);
        g_autoptr(Checksum) checksum =
            node->first < node->last && failed_equation(trace, event) ? checksum_at(trace, i) : NULL;
        if (!checksum || checksum->kind == CHECKSUM_DERIVED || !is_first_try(round, event))
            continue;
        GBytes *solved = satisfy(round, i, checksum->destination, checksum->kind == CHECKSUM_STORED);
        Trace *next = checksum->kind == CHECKSUM_STORED ? trace_of(round, solved) : trace_if_further(round, solved);
        if (next)
            return next;
    }
    return NULL;
}

/* A solver would meet "fits in the input" with 0. What was meant is the most that fits. */
static GBytes *with_largest_length(const Trace *trace, const Event *event, const GArray *offsets, bool is_big_endian)
{
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(trace->input, &size);
    g_autoptr(Slice) slice = slice_new(trace->graph, offsets);
    StepId goal = slice_add(slice, trace_condition_for(trace, event, trace_other_side(trace, event)));
    uint64_t *values = slice_values(slice), most = MIN(size, width_mask(8 * offsets->len));
    for (uint64_t length = most; length > most - MIN(most, MOST_LENGTHS_TRIED); length--) {
        for (unsigned i = 0; i < offsets->len; i++)
            values[is_big_endian ? offsets->len - 1 - i : i] = length >> 8 * i & 0xff;
        slice_evaluate(slice, slice->computed);
        if (!values[goal])
            continue;
        uint8_t *changed = g_memdup2(bytes, size);
        for (unsigned i = 0; i < offsets->len; i++)
            changed[offsets_at(offsets, i)] = (uint8_t)values[i];
        return g_bytes_new_take(changed, size);
    }
    return NULL;
}

/* A check against the input's size also reads the lengths of earlier records. The one to change is the last. */
static GArray *last_field_of(const Trace *trace, unsigned index)
{
    GArray *offsets = trace_offsets_at(trace, index);
    unsigned first = offsets->len - MIN(offsets->len, 1);
    while (first > 0 && offsets->len - first < LENGTH_BYTES &&
           offsets_at(offsets, first - 1) + 1 == offsets_at(offsets, first))
        first--;
    return first ? g_array_remove_range(offsets, 0, first) : offsets;
}

static Trace *repair_length(const Round *round, unsigned index)
{
    const Trace *trace = round->trace;
    const Event *event = trace_event(trace, index);
    g_autoptr(GArray) field = last_field_of(trace, index);
    g_autoptr(Trace) little = trace_if_further(round, with_largest_length(trace, event, field, false));
    g_autoptr(Trace) big =
        field->len > 1 ? trace_if_further(round, with_largest_length(trace, event, field, true)) : NULL;
    return big && (!little || big->events->len > little->events->len) ? g_steal_pointer(&big)
                                                                      : g_steal_pointer(&little);
}

/* A count, or a checksum that the trace shows as a constant, looks like any other equation with stored bytes. */
static Trace *repair_last_checks(const Round *round)
{
    const Trace *trace = round->trace;
    unsigned checks = 0;
    for (unsigned i = trace->events->len; i-- > 0 && checks < LAST_CHECKS && seconds_now() < round->deadline;) {
        const Event *event = trace_event(trace, i);
        const Node *node = graph_node(trace->graph, event->condition);
        if (event->kind != EVENT_BRANCH || !node_reads_bytes(node))
            continue;
        Place destination = checks++ == 0 ? failed_equation(trace, event) : 0;
        if (!(node->uses_length || destination) || !is_first_try(round, event))
            continue;
        Trace *next =
            node->uses_length ? repair_length(round, i) : trace_if_further(round, satisfy(round, i, destination, true));
        if (next)
            return next;
    }
    return NULL;
}

void fields_repair(Engine *engine, GBytes *input, double deadline, RepairedFunc func, void *data)
{
    g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
    Round round = {engine, .deadline = deadline, .tried = tried};
    g_autoptr(Trace) trace = trace_of(&round, g_bytes_ref(input));
    for (unsigned i = 0; trace && i < MOST_ROUNDS; i++) {
        round.trace = trace;
        Trace *next = repair_checksum(&round);
        next = next ? next : repair_last_checks(&round);
        trace_free(trace);
        if ((trace = next))
            func(trace->input, data);
    }
}
