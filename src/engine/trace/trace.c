#include "engine/trace/trace.h"

#include "engine/expr/expr_build.h"
#include "engine/expr/offsets.h"

enum { MAX_JUMP_TARGETS = 512, MAX_STEPS_FROM_TABLE = 8 };

static void compared_word_clear(gpointer word)
{
    g_ptr_array_unref(((ComparedWord *)word)->texts);
}

Trace *trace_new(GBytes *input)
{
    Trace *trace = g_new0(Trace, 1);
    trace->input = g_bytes_ref(input);
    trace->graph = graph_new();
    trace->events = g_array_new(false, false, sizeof(Event));
    trace->sites = g_array_new(false, false, sizeof(Site));
    trace->visits = g_array_new(false, false, sizeof(Visit));
    trace->calls = g_array_new(false, false, sizeof(Call));
    trace->blind_spots = g_array_new(false, false, sizeof(BlindSpot));
    trace->maps = g_array_new(false, false, sizeof(Mapping));
    trace->wanted_texts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    trace->words = g_array_new(false, false, sizeof(ComparedWord));
    g_array_set_clear_func(trace->words, compared_word_clear);
    trace->word_counts = g_hash_table_new(NULL, NULL);
    trace->positions = g_array_new(false, false, sizeof(Position));
    return trace;
}

void trace_free(Trace *trace)
{
    if (!trace)
        return;
    g_bytes_unref(trace->input);
    graph_free(trace->graph);
    g_array_unref(trace->events);
    g_array_unref(trace->sites);
    g_array_unref(trace->visits);
    g_array_unref(trace->calls);
    g_array_unref(trace->blind_spots);
    g_array_unref(trace->maps);
    g_hash_table_unref(trace->wanted_texts);
    g_array_unref(trace->words);
    g_hash_table_unref(trace->word_counts);
    g_array_unref(trace->positions);
    g_free(trace);
}

GArray *trace_offsets_at(const Trace *trace, unsigned index)
{
    return offsets_read_by(trace->graph, &trace_event(trace, index)->condition, 1, 0);
}

unsigned trace_count_bytes_at(const Trace *trace, unsigned index)
{
    g_autoptr(GArray) offsets = trace_offsets_at(trace, index);
    return offsets->len;
}

Place trace_destination(const Trace *trace, const Event *event)
{
    if (event->kind == EVENT_JUMP)
        return maps_place(trace->maps, graph_node(trace->graph, event->target)->bits);
    return trace_site(trace, event)->destinations[event->side];
}

/* Appends what the value can be: table entries and chosen constants, after the arithmetic that follows them. Returns
 * whether that is all. */
static bool append_possible(const Graph *graph, Value value, unsigned depth, GArray *possible)
{
    enum op op = value_op(graph, value);
    Value a = value_arg(graph, value, 0), b = value_arg(graph, value, 1);
    if (op == OP_CONST) {
        g_array_append_val(possible, value.bits);
        return true;
    }
    if (op == OP_ITE && depth > 0) {
        bool is_all = append_possible(graph, b, depth - 1, possible);
        return append_possible(graph, value_arg(graph, value, 2), depth - 1, possible) && is_all;
    }
    unsigned start = possible->len;
    bool is_all = op_arity(op) > 0 && !b.node && depth > 0 && append_possible(graph, a, depth - 1, possible);
    const Table *table = op == OP_TABLE ? graph_table(graph, b.bits) : NULL;
    if (table && !is_all) {
        g_array_set_size(possible, start);
        for (uint32_t i = 0; i < MIN(table->count, MAX_JUMP_TARGETS); i++)
            g_array_append_vals(possible, &(uint64_t){table->first + i}, 1);
        is_all = table->count <= MAX_JUMP_TARGETS;
    }
    for (unsigned i = start; i < possible->len; i++) {
        uint64_t *bits = &g_array_index(possible, uint64_t, i);
        *bits = table ? table_entry(table, *bits) : op_apply(op, value.width, a.width, *bits, b.bits, 0);
    }
    return is_all;
}

GArray *trace_alternatives(const Trace *trace, const Event *event)
{
    GArray *places = g_array_new(false, false, sizeof(Place));
    if (event->kind != EVENT_JUMP && event->kind != EVENT_ASSUMPTION)
        g_array_append_vals(places, &(Place){trace_other_side(trace, event)}, 1);
    if (event->kind != EVENT_JUMP)
        return places;
    g_autoptr(GArray) addresses = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_hash_table_add(seen, GSIZE_TO_POINTER(trace_destination(trace, event)));
    append_possible(trace->graph, graph_value(trace->graph, event->target), MAX_STEPS_FROM_TABLE, addresses);
    for (unsigned i = 0; i < addresses->len; i++) {
        Place place = maps_place(trace->maps, g_array_index(addresses, uint64_t, i));
        if (place && g_hash_table_add(seen, GSIZE_TO_POINTER(place)))
            g_array_append_val(places, place);
    }
    return places;
}

Value trace_condition_for(const Trace *trace, const Event *event, Place destination)
{
    Graph *graph = trace->graph;
    /* A graph that ended the trace by being full must still take the few nodes of a negated branch. */
    graph->full = false;
    if (event->kind == EVENT_JUMP)
        return expr_with_constant(graph, OP_EQ, graph_value(graph, event->target),
                                  maps_address(trace->maps, destination));
    Value taken = graph_value(graph, event->condition);
    return destination == trace_destination(trace, event) ? taken : expr_not(graph, taken);
}
