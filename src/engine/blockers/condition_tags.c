/*
 * Tags describe the machine code as one input ran it. An inlined function is no callee, and a loop needs three rounds
 * to show; one that was unrolled or vectorised may count as a `counted_loop`. Only the first 8 comparisons of a
 * condition, a few hundred operations of each, and 16 decisions on either side of the branch are looked at.
 */
#include "engine/blockers/condition_tags.h"

#include "engine/blockers/operand_shape.h"
#include "engine/expr/literal.h"

enum {
    MAX_COMPARISONS = 8,
    MAX_LOGIC_DEPTH = 6,
    NEIGHBOURS = 16, /* events on each side */
    NESTING_REACH = 4,
    CALLEE_DEPTH = 4,
    MAX_CALLS_SEARCHED = 1024,
    PASSES_OF_A_LOOP = 3,
    WAYS_OF_A_SWITCH = 3,
};

typedef struct {
    enum { EQUATION, ORDER, BIT } kind;
    Value left, right; /* a constant is on the right */
} Comparison;

/* The first few comparisons that a condition makes, whichever way they must come out. */
typedef struct {
    Comparison items[MAX_COMPARISONS];
    unsigned count, negations;
} Comparisons;

static void add_comparison(Comparisons *found, Comparison comparison)
{
    if (!comparison.left.node)
        comparison = (Comparison){comparison.kind, comparison.right, comparison.left};
    if (found->count < MAX_COMPARISONS && comparison.left.node)
        found->items[found->count++] = comparison;
}

static void find_comparisons(const Graph *graph, Value condition, unsigned depth, Comparisons *found)
{
    enum op op = value_op(graph, condition);
    Value a = value_arg(graph, condition, 0), b = value_arg(graph, condition, 1);
    if (op == OP_EQ) {
        g_autoptr(GArray) literals = literals_of(graph, condition);
        for (unsigned i = 0; i < MIN(literals->len, MAX_COMPARISONS); i++) {
            const Literal *literal = &g_array_index(literals, Literal, i);
            if (literal_is_equation(literal))
                add_comparison(found, (Comparison){EQUATION, literal->left, literal->right});
            else if (depth < MAX_LOGIC_DEPTH)
                find_comparisons(graph, literal->left, depth + 1, found);
        }
    } else if (op_compares(op)) {
        add_comparison(found, (Comparison){op == OP_FEQ ? EQUATION : ORDER, a, b});
    } else if (op == OP_NOT || op == OP_AND || op == OP_OR || op == OP_XOR || op == OP_ITE) {
        found->negations += op == OP_NOT;
        /* A long conjunction leans to the left, so its last terms are within reach. */
        for (unsigned i = op_arity(op); i-- > 0 && depth < MAX_LOGIC_DEPTH && found->count < MAX_COMPARISONS;)
            find_comparisons(graph, value_arg(graph, condition, i), depth + 1, found);
    } else if (op == OP_EXTRACT && a.width > 8 && b.bits % 32 == 31) {
        add_comparison(found, (Comparison){ORDER, a, constant(0, a.width)}); /* the sign */
    } else {
        add_comparison(found, (Comparison){BIT, condition, constant(1, 1)});
    }
}

static Comparisons comparisons_of(const Trace *trace, const Event *event)
{
    Comparisons found = {.count = 0};
    find_comparisons(trace->graph, graph_value(trace->graph, event->condition), 0, &found);
    return found;
}

/* Whether two conditions are about the same value, or nearly: compilers subtract and widen before they compare. */
static bool read_alike(const Graph *graph, NodeId a, NodeId b)
{
    const Node *x = graph_node(graph, a), *y = graph_node(graph, b);
    return x->first == y->first && x->last == y->last;
}

/* Events near the given one, for a loop from `first` to before `end`. */
typedef struct {
    unsigned first, end;
} Window;

static Window window_around(const Trace *trace, unsigned index)
{
    return (Window){index - MIN(index, NEIGHBOURS), MIN(index + NEIGHBOURS + 1, trace->events->len)};
}

static bool is_own_branch(const Trace *trace, const Event *event)
{
    return event->kind == EVENT_BRANCH && !trace_site(trace, event)->in_runtime;
}

/* It stays for a while, leaves once, and does so each time the loop is entered. */
static bool ends_a_loop(const Site *site)
{
    uint32_t exits = site->last_side ? site->passes_taken : site->passes - site->passes_taken;
    return site->passes >= PASSES_OF_A_LOOP * exits && site->side_changes == 2 * exits - 1;
}

/* How the loop that made the node ends. With no node, it is the loop that the event is in. */
static Tags loop_tag(const Trace *trace, unsigned index, NodeId made_in_it)
{
    Window window = window_around(trace, index);
    for (unsigned i = window.first; i < (made_in_it ? index : window.end); i++) {
        const Event *event = trace_event(trace, i);
        if (is_own_branch(trace, event) && event->condition > made_in_it && ends_a_loop(trace_site(trace, event)))
            return TAG_INPUT_DEPENDENT_LOOP;
    }
    return TAG_COUNTED_LOOP;
}

/* Whether the two are ordered as in x + y < y, MAX - x < y or MAX / x < y. */
static bool foresees_overflow(const Graph *graph, Value value, Value other)
{
    enum op op = value_op(graph, value);
    Value a = value_arg(graph, value, 0), b = value_arg(graph, value, 1);
    bool from_limit = (op == OP_SUB || op == OP_UDIV) && !a.node && a.bits >= width_mask(a.width - 1u);
    return value_reads_bytes(graph, other) &&
           (op == OP_NOT || from_limit || (op == OP_ADD && (a.node == other.node || b.node == other.node)));
}

static Tags comparison_tags(const Trace *trace, unsigned index, const Comparison *comparison)
{
    const Graph *graph = trace->graph;
    Operand sides[] = {operand_inspect(graph, comparison->left), operand_inspect(graph, comparison->right)};
    Tags tags = sides[0].tags | sides[1].tags;
    for (unsigned i = 0; i < 2; i++) {
        if (sides[i].loop_start && !(sides[i].tags & TAG_INPUT_DEPENDENT_LOOP))
            tags |= loop_tag(trace, index, sides[i].loop_start);
    }
    if (comparison->kind == EQUATION)
        tags |= comparison->right.node ? TAG_LINEAR : TAG_CONSTANT_EQUALITY;
    else if (comparison->kind == ORDER)
        tags |= TAG_RANGE;
    if (comparison->kind == ORDER && (foresees_overflow(graph, comparison->left, comparison->right) ||
                                      foresees_overflow(graph, comparison->right, comparison->left)))
        tags |= TAG_OVERFLOW;
    return sides[0].nonlinear || sides[1].nonlinear ? tags & ~TAG_LINEAR : tags;
}

/* A switch without a table: branches in a row that compare one value with constants. */
static bool is_among_cases(const Trace *trace, unsigned index)
{
    const Event *own = trace_event(trace, index);
    Window window = window_around(trace, index);
    uint32_t sites[2 * NEIGHBOURS + 1];
    unsigned ways = 0;
    NodeId equated = 0;
    bool equated_again = false; /* tests of flags read one byte too, but each through its own mask */
    for (unsigned i = window.first; i < window.end; i++) {
        const Event *event = trace_event(trace, i);
        if (!event_steers(event) || trace_site(trace, event)->caller != trace_site(trace, own)->caller ||
            !read_alike(trace->graph, own->condition, event->condition))
            continue;
        if (event->kind == EVENT_JUMP && i == index + 1)
            return true; /* it keeps the index within the table */
        unsigned seen = 0;
        while (seen < ways && sites[seen] != event->site)
            seen++;
        Comparisons found = comparisons_of(trace, event);
        if (seen < ways || found.count == 0 || found.items[0].right.node)
            continue;
        sites[ways++] = event->site;
        if (found.items[0].kind == EQUATION) {
            equated_again |= found.items[0].left.node == equated;
            equated = found.items[0].left.node;
        }
    }
    return ways >= WAYS_OF_A_SWITCH && equated_again;
}

/* Whether the same function has just passed a check of other bytes. To differ from something is not to pass one. */
static bool is_behind_a_check(const Trace *trace, unsigned index)
{
    const Event *own = trace_event(trace, index);
    for (unsigned i = index - MIN(index, NESTING_REACH); i < index; i++) {
        const Event *event = trace_event(trace, i);
        Value held = graph_value(trace->graph, event->condition);
        if (is_own_branch(trace, event) && trace_site(trace, event)->caller == trace_site(trace, own)->caller &&
            trace_site(trace, event)->passes == trace_site(trace, own)->passes && event->site != own->site &&
            value_reads_bytes(trace->graph, held) && !read_alike(trace->graph, own->condition, event->condition) &&
            literals_difficulty(trace->graph, held) != DIFFICULTY_TRIVIAL)
            return true;
    }
    return false;
}

/* Constants in adjacent bytes are one check, however it was split. */
static bool joins_checks(const Graph *graph, const Comparisons *found)
{
    for (unsigned i = 1; i < found->count; i++) {
        const Comparison *one = &found->items[i - 1], *other = &found->items[i];
        const Node *x = graph_node(graph, one->left.node), *y = graph_node(graph, other->left.node);
        bool adjacent =
            one->kind != ORDER && other->kind != ORDER && x->first <= y->last + 1 && y->first <= x->last + 1;
        if (!adjacent && !read_alike(graph, one->left.node, other->left.node))
            return true;
    }
    return false;
}

/* What is left of a search when its result must be a constant: byte after byte differs from one value. */
static bool is_a_search(const Comparisons *found)
{
    for (unsigned i = 0; i < found->count; i++) {
        if (found->items[i].kind != EQUATION || !value_same(found->items[i].right, found->items[0].right))
            return false;
    }
    return found->negations >= PASSES_OF_A_LOOP;
}

static bool was_returned(const Trace *trace, NodeId id, unsigned index)
{
    const Call *calls = (const Call *)(const void *)trace->calls->data;
    unsigned low = 0, high = trace->calls->len;
    while (low < high) {
        unsigned middle = (low + high) / 2;
        if (calls[middle].end_node > id)
            high = middle;
        else
            low = middle + 1;
    }
    for (unsigned i = low; i < MIN(trace->calls->len, low + MAX_CALLS_SEARCHED) && calls[i].events <= index; i++) {
        if (calls[i].first_node <= id)
            return true;
    }
    return false;
}

/* A call that only copies bytes, or puts a number together from them, computes nothing. */
static bool comes_from_a_callee(const Trace *trace, unsigned index, NodeId id, unsigned depth)
{
    const Node *node = graph_node(trace->graph, id);
    if (!node_reads_bytes(node) || node->op == OP_INPUT)
        return false;
    if (!op_moves_bits(node->op) && was_returned(trace, id, index))
        return true;
    for (unsigned i = 0; depth > 0 && i < (node->op == OP_PINNED ? 1 : op_arity(node->op)); i++) {
        if (comes_from_a_callee(trace, index, node->arg[i], depth - 1))
            return true;
    }
    return false;
}

static Tags branch_tags(const Trace *trace, unsigned index)
{
    const Event *event = trace_event(trace, index);
    const Node *condition = graph_node(trace->graph, event->condition);
    Comparisons found = comparisons_of(trace, event);
    Tags tags = condition->uses_length ? TAG_LENGTH_GATE : 0;
    for (unsigned i = 0; i < found.count; i++)
        tags |= comparison_tags(trace, index, &found.items[i]);
    if (node_reads_bytes(condition) && is_among_cases(trace, index))
        tags |= TAG_MULTI_WAY_BRANCH;
    if (trace_site(trace, event)->in_runtime || comes_from_a_callee(trace, index, event->condition, CALLEE_DEPTH))
        tags |= TAG_CALLEE_DEPENDENCY | (is_a_search(&found) ? TAG_INPUT_DEPENDENT_LOOP : 0);
    else if (joins_checks(trace->graph, &found))
        tags |= TAG_NESTED_CONDITION;
    /* Two things are equal when their difference is the constant 0. */
    return tags ? tags : TAG_CONSTANT_EQUALITY;
}

Tags condition_tags_at(const Trace *trace, unsigned index)
{
    const Event *event = trace_event(trace, index);
    Tags tags = event->kind == EVENT_JUMP ? TAG_MULTI_WAY_BRANCH | TAG_TABLE_LOOKUP : branch_tags(trace, index);
    if (trace_site(trace, event)->passes >= PASSES_OF_A_LOOP && !(tags & (TAG_COUNTED_LOOP | TAG_INPUT_DEPENDENT_LOOP)))
        tags |= loop_tag(trace, index, 0);
    return is_behind_a_check(trace, index) ? tags | TAG_NESTED_CONDITION : tags;
}
