#include "engine/expr/table_inverse.h"

#include "common/base/lists.h"

enum { MOST_VISITS = 48, MOST_ENTRIES = 1024 };

/* Appends the look-ups among the first few nodes, inner ones before those that use them. */
static void find_tables(const Graph *graph, NodeId id, GArray *look_ups, unsigned *visits)
{
    const Node *node = graph_node(graph, id);
    unsigned arity = node->op == OP_PINNED ? 1 : op_arity(node->op);
    for (unsigned i = 0; i < arity && ++*visits < MOST_VISITS; i++)
        find_tables(graph, node->arg[i], look_ups, visits);
    if (node->op == OP_TABLE)
        g_array_append_val(look_ups, id);
}

typedef struct {
    const Graph *graph;
    NodeId subject;
    uint64_t bits; /* of the subject */
    unsigned visits;
    bool reads_more, is_outside; /* it depends on other input; an index has left its table */
} Evaluation;

static uint64_t evaluate(Evaluation *run, NodeId id)
{
    const Node *node = graph_node(run->graph, id);
    if (id == run->subject || node->op == OP_CONST)
        return id == run->subject ? run->bits : node->bits;
    run->reads_more |= op_arity(node->op) == 0 || ++run->visits > MOST_VISITS;
    uint64_t args[3] = {0};
    for (unsigned i = 0; i < (node->op == OP_PINNED ? 1 : op_arity(node->op)) && !run->reads_more; i++)
        args[i] = evaluate(run, node->arg[i]);
    if (run->reads_more)
        return 0;
    if (node->op != OP_TABLE)
        return op_apply(node->op, node->width, graph_node(run->graph, node->arg[0])->width, args[0], args[1], args[2]);
    const Table *table = graph_table(run->graph, args[1]);
    run->is_outside |= args[0] - table->first >= table->count;
    return table_entry(table, args[0]);
}

static GArray *invert(const Graph *graph, const Literal *literal, NodeId look_up, Value *subject)
{
    const Table *table = graph_table(graph, value_arg(graph, graph_value(graph, look_up), 1).bits);
    /* A compiler subtracts the lowest case, and widens the rest. */
    uint64_t first = table->first;
    for (*subject = value_arg(graph, graph_value(graph, look_up), 0);; *subject = value_arg(graph, *subject, 0)) {
        enum op op = value_op(graph, *subject);
        if (op == OP_ADD && !value_arg(graph, *subject, 1).node)
            first -= value_arg(graph, *subject, 1).bits;
        else if (op != OP_ZEXT && op != OP_SEXT)
            break;
    }
    uint64_t count = subject->width <= 8 ? width_mask(subject->width) + 1 : table->count;
    g_autoptr(GArray) values = g_array_new(false, false, sizeof(uint64_t));
    for (uint64_t i = 0; count <= MOST_ENTRIES && i < count; i++) {
        Evaluation run = {graph, subject->node, .bits = (first + i) & width_mask(subject->width)};
        bool holds = evaluate(&run, literal->left.node) == literal->right.bits;
        if (run.reads_more)
            return NULL;
        if (holds && !run.is_outside)
            g_array_append_val(values, run.bits);
    }
    g_array_sort(values, compare_uint64);
    return values->len ? g_steal_pointer(&values) : NULL;
}

GArray *table_inverse(const Graph *graph, const Literal *literal, Value *subject)
{
    g_autoptr(GArray) look_ups = g_array_new(false, false, sizeof(NodeId));
    if (!literal->right.node)
        find_tables(graph, literal->left.node, look_ups, &(unsigned){0});
    GArray *values = NULL;
    for (unsigned i = 0; i < look_ups->len && !values; i++)
        values = invert(graph, literal, g_array_index(look_ups, NodeId, i), subject);
    return values;
}
