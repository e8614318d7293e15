#include "engine/expr/expr_slice.h"

#include "engine/expr/offsets.h"

static StepId append_step(Slice *slice, const Step *step, uint64_t bits)
{
    g_array_append_vals(slice->steps, step, 1);
    g_array_append_val(slice->values, bits);
    return slice->steps->len - 1;
}

static StepId append_constant(Slice *slice, Value value)
{
    return append_step(slice, &(Step){.op = OP_CONST, .width = value.width, .first = UINT32_MAX}, value.bits);
}

Slice *slice_new(const Graph *graph, const GArray *free_offsets)
{
    Slice *slice = g_new0(Slice, 1);
    slice->graph = graph;
    slice->free = free_offsets;
    slice->steps = g_array_new(false, false, sizeof(Step));
    slice->values = g_array_new(false, false, sizeof(uint64_t));
    slice->computed = g_array_new(false, false, sizeof(StepId));
    slice->pins = g_array_new(false, false, sizeof(NodeId));
    slice->step_of = node_table_borrow(graph);
    for (uint32_t i = 0; i < free_offsets->len; i++) {
        uint8_t width = offsets_at(free_offsets, i) == SLICE_LENGTH ? 64 : 8;
        append_step(slice, &(Step){.op = OP_INPUT, .width = width, .first = i, .last = i}, 0);
    }
    return slice;
}

void slice_free(Slice *slice)
{
    if (!slice)
        return;
    g_array_unref(slice->steps);
    g_array_unref(slice->values);
    g_array_unref(slice->computed);
    g_array_unref(slice->pins);
    node_table_return(slice->step_of);
    g_free(slice);
}

static bool may_vary(const Slice *slice, const Node *node)
{
    return (node_reads_bytes(node) && offsets_touch(slice->free, node)) ||
           (node->uses_length && offsets_contain(slice->free, SLICE_LENGTH));
}

/* The node's arguments have steps already. */
static StepId translate(Slice *slice, NodeId id)
{
    const Node *node = graph_node(slice->graph, id);
    if (op_arity(node->op) == 0) {
        StepId variable = offsets_lower_bound(slice->free, node->op == OP_LENGTH ? SLICE_LENGTH : node->first);
        slice_values(slice)[variable] = node->bits;
        return variable;
    }
    Step step = {.op = node->op, .width = node->width, .first = UINT32_MAX};
    step.a_width = graph_node(slice->graph, node->arg[0])->width;
    for (unsigned i = 0; i < op_arity(node->op); i++) {
        step.arg[i] = slice->step_of->values[node->arg[i]] - 1;
        step.first = MIN(step.first, slice_step(slice, step.arg[i])->first);
        step.last = MAX(step.last, slice_step(slice, step.arg[i])->last);
    }
    if (step.first > step.last)
        return append_constant(slice, graph_value(slice->graph, id));
    if (node->op == OP_PINNED) {
        if (slice_step(slice, step.arg[1])->op != OP_CONST)
            g_array_append_val(slice->pins, node->arg[1]);
        return step.arg[0];
    }
    if (node->op == OP_ITE && slice_step(slice, step.arg[0])->op == OP_CONST)
        return step.arg[slice_values(slice)[step.arg[0]] ? 1 : 2];
    if (node->op == OP_TABLE)
        step.table = graph_table(slice->graph, graph_node(slice->graph, node->arg[1])->bits);
    slice->has_floats |= op_is_float(node->op);
    StepId added = append_step(slice, &step, node->bits);
    g_array_append_val(slice->computed, added);
    return added;
}

StepId slice_add(Slice *slice, Value value)
{
    if (!value.node)
        return append_constant(slice, value);
    /* Graphs are too deep for recursion. */
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(NodeId));
    g_array_append_val(pending, value.node);
    while (pending->len > 0) {
        unsigned height = pending->len;
        NodeId id = g_array_index(pending, NodeId, height - 1);
        const Node *node = graph_node(slice->graph, id);
        if (!slice->step_of->values[id] && !may_vary(slice, node))
            node_table_set(slice->step_of, id, append_constant(slice, graph_value(slice->graph, id)) + 1);
        for (unsigned i = 0; !slice->step_of->values[id] && i < op_arity(node->op); i++) {
            if (!slice->step_of->values[node->arg[i]])
                g_array_append_val(pending, node->arg[i]);
        }
        if (pending->len > height)
            continue;
        if (!slice->step_of->values[id])
            node_table_set(slice->step_of, id, translate(slice, id) + 1);
        g_array_set_size(pending, height - 1);
    }
    return slice->step_of->values[value.node] - 1;
}

void slice_evaluate(Slice *slice, const GArray *steps)
{
    uint64_t *values = slice_values(slice);
    const Step *all = slice_step(slice, 0);
    slice->outside_table = false;
    for (unsigned i = 0; i < steps->len; i++) {
        StepId id = g_array_index(steps, StepId, i);
        const Step *step = &all[id];
        uint64_t a = values[step->arg[0]];
        if (step->table) {
            slice->outside_table |= a - step->table->first >= step->table->count;
            values[id] = table_entry(step->table, a);
        } else {
            values[id] = op_apply(step->op, step->width, step->a_width, a, values[step->arg[1]], values[step->arg[2]]);
        }
    }
}

GArray *slice_steps_for(const Slice *slice, const StepId *roots, size_t count)
{
    g_autofree bool *needed = g_new0(bool, slice->steps->len);
    for (size_t i = 0; i < count; i++)
        needed[roots[i]] = true;
    for (StepId id = slice->steps->len; id-- > 0;) {
        const Step *step = slice_step(slice, id);
        for (unsigned i = 0; needed[id] && i < op_arity(step->op); i++)
            needed[step->arg[i]] = true;
    }
    GArray *steps = g_array_new(false, false, sizeof(StepId));
    for (unsigned i = 0; i < slice->computed->len; i++) {
        if (needed[g_array_index(slice->computed, StepId, i)])
            g_array_append_val(steps, g_array_index(slice->computed, StepId, i));
    }
    return steps;
}
