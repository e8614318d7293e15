#include "engine/checksum/operand_uses.h"

#include "engine/expr/expr_slice.h"
#include "engine/expr/literal.h"
#include "engine/expr/offsets.h"

enum {
    NEARBY_EVENTS = 32,
    EVENTS_OF_A_USE = 1024,
    NODES_OF_A_USE = 32,
    DEPTH_OF_A_USE = 32,
    PASSES_OF_A_USE = 64,
    MOST_CONDITIONS = 4096,
};

static NodeId core_of(const Graph *graph, NodeId id)
{
    while (graph_node(graph, id)->op == OP_EXTRACT || graph_node(graph, id)->op == OP_ZEXT ||
           graph_node(graph, id)->op == OP_SEXT || graph_node(graph, id)->op == OP_NOT)
        id = graph_node(graph, id)->arg[0];
    return id;
}

bool value_is_compared_nearby(const Trace *trace, unsigned index, NodeId value)
{
    const Graph *graph = trace->graph;
    NodeId core = core_of(graph, value), own = core_of(graph, trace_event(trace, index)->condition);
    for (unsigned i = index - MIN(index, NEARBY_EVENTS); i < MIN(trace->events->len, index + NEARBY_EVENTS); i++) {
        const Event *event = trace_event(trace, i);
        const Node *comparison = graph_node(graph, core_of(graph, event->condition));
        if (event_has_two_sides(event) && core_of(graph, event->condition) != own && op_compares(comparison->op) &&
            (core_of(graph, comparison->arg[0]) == core || core_of(graph, comparison->arg[1]) == core))
            return true;
    }
    return false;
}

/* Gives up on a long computation, which is an outer checksum rather than a use. */
static bool soon_reads(const Graph *graph, NodeId id, NodeId ignored, const GArray *offsets, int *nodes_left)
{
    const Node *node = graph_node(graph, id);
    if (id == ignored || !offsets_touch(offsets, node) || --*nodes_left < 0)
        return false;
    bool reads = node->op == OP_INPUT;
    for (unsigned i = 0; i < (node->op == OP_PINNED ? 1 : op_arity(node->op)); i++)
        reads |= soon_reads(graph, node->arg[i], ignored, offsets, nodes_left);
    return reads;
}

/* Whether the event decides on some of the bytes, other than through the comparison `own`. */
static bool decides_on(const Trace *trace, const Event *event, NodeId own, const GArray *offsets)
{
    int nodes_left = NODES_OF_A_USE;
    return event->kind != EVENT_NARROW_BRANCH && !event->sampled &&
           soon_reads(trace->graph, event->condition, own, offsets, &nodes_left) && nodes_left >= 0;
}

bool bytes_are_read_nearby(const Trace *trace, unsigned index, const GArray *offsets)
{
    NodeId own = core_of(trace->graph, trace_event(trace, index)->condition);
    for (unsigned i = index - MIN(index, EVENTS_OF_A_USE); i < MIN(trace->events->len, index + EVENTS_OF_A_USE); i++) {
        if (decides_on(trace, trace_event(trace, i), own, offsets))
            return true;
    }
    return false;
}

/* Decoders and other checksums pass over a field without giving it a meaning. */
static bool treats_bytes_alike(const Trace *trace, const Event *event, GHashTable *guards)
{
    if (graph_node(trace->graph, event->condition)->depth > DEPTH_OF_A_USE)
        return true;
    if (event->kind == EVENT_ASSUMPTION)
        return false;
    const Site *site = trace_site(trace, event);
    return event->merged || site->passes > PASSES_OF_A_USE ||
           g_hash_table_contains(guards, GSIZE_TO_POINTER(site->place));
}

/* A hash table compares whole keys once their hashes match. That is a use even where the keys differ. */
static void remove_compared_keys(const Trace *trace, unsigned index, unsigned end, GHashTable *guards, GArray *offsets)
{
    const Graph *graph = trace->graph;
    NodeId own = core_of(graph, trace_event(trace, index)->condition);
    for (unsigned i = index + 1; i < MIN(end, index + NEARBY_EVENTS); i++) {
        const Event *event = trace_event(trace, i);
        if (event->kind != EVENT_BRANCH || core_of(graph, event->condition) == own ||
            g_hash_table_contains(guards, GSIZE_TO_POINTER(trace_site(trace, event)->place)))
            continue;
        for (unsigned side = 0; side < 2; side++) {
            Value condition = trace_condition_for(trace, event, trace_site(trace, event)->destinations[side]);
            g_autoptr(GArray) literals = literals_of(graph, condition);
            if (literals->len < 2 || literals_difficulty(graph, condition) != DIFFICULTY_STORED)
                continue;
            g_autoptr(GArray) compared = offsets_read_by(graph, &condition.node, 1, 0);
            offsets_remove(offsets, compared);
        }
    }
}

static bool some_change_keeps(Slice *slice, unsigned variable, const GArray *conditions)
{
    uint64_t *values = slice_values(slice);
    bool kept = false;
    for (unsigned bit = 0; bit < FLIPPED_BITS && !kept; bit++) {
        values[variable] ^= 1u << bit;
        slice_evaluate(slice, slice->computed);
        values[variable] ^= 1u << bit;
        kept = true;
        for (unsigned i = 0; i < conditions->len; i++)
            kept &= values[g_array_index(conditions, StepId, i)] != 0;
    }
    return kept;
}

unsigned bytes_count_spare(const Trace *trace, unsigned index, unsigned end, const GArray *offsets, GHashTable *guards)
{
    g_autoptr(GArray) candidates = g_array_copy((GArray *)offsets);
    remove_compared_keys(trace, index, end, guards, candidates);
    g_autoptr(Slice) slice = slice_new(trace->graph, candidates);
    g_autoptr(GArray) conditions = g_array_new(false, false, sizeof(StepId));
    NodeId own = core_of(trace->graph, trace_event(trace, index)->condition);
    for (unsigned i = 0; i < end && conditions->len < MOST_CONDITIONS; i++) {
        const Event *event = trace_event(trace, i);
        if (decides_on(trace, event, own, candidates) && !treats_bytes_alike(trace, event, guards))
            g_array_append_vals(conditions, &(StepId){slice_add(slice, graph_value(trace->graph, event->condition))},
                                1);
    }
    unsigned spare = 0;
    for (unsigned i = 0; i < candidates->len; i++)
        spare += some_change_keeps(slice, i, conditions);
    return spare;
}
