#include "engine/solver/problem.h"

#include "engine/expr/expr_build.h"
#include "engine/expr/expr_slice.h"

enum { MAX_CONDITIONS_ON_A_BYTE = 512 };

static void add_to_path(Problem *problem, Literal literal)
{
    const Graph *graph = problem->graph;
    if (!literal.right.node && value_op(graph, literal.left) == OP_CONCAT) {
        for (unsigned i = 0; i < 2; i++) {
            Value part = value_arg(graph, literal.left, i);
            add_to_path(problem, (Literal){part, constant(part.bits, part.width)});
        }
        return;
    }
    Node bounds = literal_bounds(graph, &literal);
    GArray *list = problem->path;
    if (bounds.first == bounds.last) {
        list = g_hash_table_lookup(problem->by_byte, GUINT_TO_POINTER(bounds.first));
        if (!list) {
            list = g_array_new(false, false, sizeof(Literal));
            g_hash_table_insert(problem->by_byte, GUINT_TO_POINTER(bounds.first), list);
        }
    }
    if (node_reads_bytes(&bounds) && (list == problem->path || list->len < MAX_CONDITIONS_ON_A_BYTE))
        g_array_append_val(list, literal);
}

/* A path may have millions of conditions, so they all use one array of literals. */
static void add_condition(Problem *problem, NodeId condition, GArray *literals)
{
    literals_append(problem->graph, graph_value(problem->graph, condition), g_array_set_size(literals, 0));
    for (unsigned i = 0; i < literals->len; i++)
        add_to_path(problem, g_array_index(literals, Literal, i));
}

static void add_path_constraint(Problem *problem)
{
    g_autoptr(GArray) literals = g_array_new(false, false, sizeof(Literal));
    g_autoptr(NodeTable) seen = node_table_borrow(problem->graph);
    for (unsigned i = 0; i < problem->index; i++) {
        const Event *event = trace_event(problem->trace, i);
        NodeId id = event->condition;
        if (event->merged || event->bypassed || !node_reads_bytes(graph_node(problem->graph, id)) || seen->values[id])
            continue;
        node_table_set(seen, id, true);
        add_condition(problem, id, literals);
    }
}

Problem *problem_new_without_path(const Trace *trace, unsigned index, Place destination, ByteRestrictions restrictions)
{
    Problem *problem = g_new0(Problem, 1);
    problem->trace = trace;
    problem->graph = trace->graph;
    problem->index = index;
    problem->restrictions = restrictions;
    problem->goal = trace_condition_for(trace, trace_event(trace, index), destination);
    problem->literals = literals_of(trace->graph, problem->goal);
    problem->needed = offsets_read_by(trace->graph, &problem->goal.node, 1, 0);
    problem->path = g_array_new(false, false, sizeof(Literal));
    problem->by_byte = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    problem->domains = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return problem;
}

Problem *problem_new(const Trace *trace, unsigned index, Place destination, ByteRestrictions restrictions)
{
    Problem *problem = problem_new_without_path(trace, index, destination, restrictions);
    add_path_constraint(problem);
    return problem;
}

static void add_conditions(Problem *problem, const GArray *conditions)
{
    g_autoptr(GArray) literals = g_array_new(false, false, sizeof(Literal));
    for (unsigned i = 0; i < conditions->len; i++)
        add_condition(problem, g_array_index(conditions, NodeId, i), literals);
}

Problem *problem_new_with(const GArray *conditions, const Trace *trace, unsigned index, Place destination,
                          ByteRestrictions restrictions)
{
    Problem *problem = problem_new_without_path(trace, index, destination, restrictions);
    add_conditions(problem, conditions);
    return problem;
}

Problem *problem_new_nearby(PathIndex *path, const Trace *trace, unsigned index, Place destination)
{
    Problem *problem = problem_new_without_path(trace, index, destination, (ByteRestrictions){0});
    g_autoptr(GArray) conditions = path_index_conditions(path, index, problem->needed);
    add_conditions(problem, conditions);
    return problem;
}

static Value least_excess(const Problem *problem)
{
    Graph *graph = problem->graph;
    bool strictly = value_op(graph, problem->goal) != OP_NOT;
    Value less = strictly ? problem->goal : value_arg(graph, problem->goal, 0);
    Value number = value_arg(graph, less, strictly), bound = value_arg(graph, less, !strictly);
    if ((value_op(graph, less) != OP_ULT && value_op(graph, less) != OP_SLT) || bound.node ||
        problem->needed->len < 2 || !is_plain_input(graph, number))
        return (Value){0};
    return expr_with_constant(graph, OP_EQ, number, bound.bits + strictly);
}

/* For a goal that compares a slot with a constant: the store at that depth reaches the slot, with a value that fits. */
static Value through_store(const Problem *problem, unsigned depth)
{
    Graph *graph = problem->graph;
    bool negated = value_op(graph, problem->goal) == OP_NOT;
    Value test = negated ? value_arg(graph, problem->goal, 0) : problem->goal;
    Value a = value_arg(graph, test, 0), b = value_arg(graph, test, 1), slot = a.node ? a : b;
    if (!op_compares(value_op(graph, test)) || (a.node && b.node) || !value_is_tentative(graph, slot) ||
        value_op(graph, slot) != OP_OPAQUE)
        return (Value){0};
    Value choice = value_arg(graph, slot, 0), missed = constant(1, 1);
    for (; depth > 0 && value_op(graph, choice) == OP_ITE; depth--, choice = value_arg(graph, choice, 2))
        missed = expr_binary(graph, OP_AND, missed, expr_not(graph, value_arg(graph, choice, 0)));
    if (value_op(graph, choice) != OP_ITE)
        return (Value){0};
    Value stored = value_arg(graph, choice, 1), hits = expr_binary(graph, OP_AND, missed, value_arg(graph, choice, 0));
    Value fits = expr_binary(graph, value_op(graph, test), a.node ? stored : a, a.node ? b : stored);
    return expr_binary(graph, OP_AND, hits, negated ? expr_not(graph, fits) : fits);
}

bool problem_tighten(const Problem *problem, unsigned way, Problem *tight)
{
    Value goal = through_store(problem, way);
    if (!goal.width && way == 0)
        goal = least_excess(problem);
    if (!goal.width)
        return false;
    *tight = *problem;
    tight->goal = goal;
    tight->literals = literals_of(problem->graph, goal);
    return true;
}

void problem_free(Problem *problem)
{
    if (!problem)
        return;
    g_array_unref(problem->literals);
    g_array_unref(problem->needed);
    g_array_unref(problem->path);
    g_hash_table_unref(problem->by_byte);
    g_hash_table_unref(problem->domains);
    g_free(problem);
}

void domain_fill(Domain *domain, uint8_t present)
{
    domain->count = 256;
    for (unsigned i = 0; i < 256; i++) {
        domain->members[i] = (uint8_t)(present + i);
        domain->allows[i] = true;
    }
}

static void narrow(Domain *domain, const Graph *graph, uint32_t offset, const GArray *literals)
{
    g_autoptr(GArray) free = offsets_new();
    g_autoptr(Slice) slice = slice_new(graph, g_array_append_val(free, offset));
    g_autofree StepId *sides = g_new(StepId, 2 * (size_t)literals->len);
    for (size_t i = 0; i < literals->len; i++) {
        sides[2 * i] = slice_add(slice, g_array_index(literals, Literal, i).left);
        sides[2 * i + 1] = slice_add(slice, g_array_index(literals, Literal, i).right);
    }
    uint64_t *values = slice_values(slice);
    domain->count = 0;
    for (unsigned m = 0; m < 256; m++) {
        uint8_t member = domain->members[m];
        values[0] = member;
        slice_evaluate(slice, slice->computed);
        for (size_t i = 0; m > 0 && i < literals->len; i++)
            domain->allows[member] &= !slice->outside_table && values[sides[2 * i]] == values[sides[2 * i + 1]];
        if (domain->allows[member])
            domain->members[domain->count++] = member;
    }
}

const Domain *problem_domain(Problem *problem, uint32_t offset)
{
    Domain *domain = g_hash_table_lookup(problem->domains, GUINT_TO_POINTER(offset));
    if (domain)
        return domain;
    domain = g_new(Domain, 1);
    g_hash_table_insert(problem->domains, GUINT_TO_POINTER(offset), domain);
    domain_fill(domain, ((const uint8_t *)g_bytes_get_data(problem->trace->input, NULL))[offset]);
    const GArray *literals = g_hash_table_lookup(problem->by_byte, GUINT_TO_POINTER(offset));
    if (literals)
        narrow(domain, problem->graph, offset, literals);
    return domain;
}
