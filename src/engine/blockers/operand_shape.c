#include "engine/blockers/operand_shape.h"

enum { MAX_NODES = 384, MAX_DEPTH = 48, MAX_SPINE = 192, ROUNDS_OF_A_LOOP = 3, MASK_DEPTH = 4 };

static bool is_constant(const Graph *graph, NodeId id)
{
    return graph_node(graph, id)->op == OP_CONST;
}

static bool has_constant(const Graph *graph, const Node *node, enum op op)
{
    return node->op == op && is_constant(graph, node->arg[1]);
}

static uint64_t constant_of(const Graph *graph, const Node *node)
{
    return graph_node(graph, node->arg[1])->bits;
}

/* A shift to the left is a product with a power of two. */
static bool is_shift(const Graph *graph, const Node *node)
{
    return has_constant(graph, node, OP_MUL) && __builtin_popcountll(constant_of(graph, node)) == 1;
}

static bool cuts_within_a_byte(const Graph *graph, const Node *node)
{
    return node->op == OP_EXTRACT && (node->width % 8 || constant_of(graph, node) % 8);
}

static bool mixes_bits(const Graph *graph, const Node *node)
{
    return node->op == OP_XOR || node->op == OP_ROTATE || node->op == OP_CRC32C || node->op == OP_CLMUL_LOW ||
           node->op == OP_CLMUL_HIGH || (node->op == OP_AND && !is_constant(graph, node->arg[1]));
}

/* Loops. Whether or not the compiler unrolled one, its rounds are like steps on the longest path to the input. */

static NodeId deepest_argument(const Graph *graph, const Node *node)
{
    NodeId deepest = 0;
    for (unsigned i = 0; i < (node->op == OP_PINNED ? 1 : op_arity(node->op)); i++) {
        const Node *argument = graph_node(graph, node->arg[i]);
        if (node_reads_bytes(argument) && (!deepest || argument->depth > graph_node(graph, deepest)->depth))
            deepest = node->arg[i];
    }
    return deepest;
}

/* The terms of a sum with different factors are not rounds, so the factor of the other argument counts. */
static uint64_t step_signature(const Graph *graph, const Node *node, NodeId next)
{
    uint64_t signature = node->op;
    if (op_arity(node->op) != 2 || node->op == OP_TABLE)
        return signature;
    const Node *other = graph_node(graph, node->arg[node->arg[0] == next]);
    /* A vectorised loop adds partial sums where a plain one adds bytes. */
    signature |= (uint64_t)(node->op == OP_ADD && other->op == OP_ADD ? OP_ZEXT : other->op) << 8;
    bool counts = node->op == OP_ADD || node->op == OP_SUB || node->op == OP_MUL || node->op == OP_OR;
    if (counts && has_constant(graph, other, OP_MUL))
        return signature | constant_of(graph, other) << 16;
    return counts && other->op == OP_CONST ? signature | other->bits << 16 : signature;
}

static void find_loop(const Graph *graph, NodeId id, Operand *operand)
{
    uint64_t signatures[MAX_SPINE];
    unsigned count = 0, mixing = 0;
    for (unsigned steps = 0; id && steps < MAX_SPINE; steps++) {
        const Node *node = graph_node(graph, id);
        NodeId next = deepest_argument(graph, node);
        if (next && !op_moves_bits(node->op) && node->width > 1) {
            unsigned rounds = 1;
            signatures[count] = step_signature(graph, node, next);
            for (unsigned i = 0; i < count; i++)
                rounds += signatures[i] == signatures[count];
            count++;
            mixing += mixes_bits(graph, node);
            if (rounds >= ROUNDS_OF_A_LOOP) {
                operand->loop_start = id;
                /* A search, such as strlen(), is a choice for each place where it could stop. */
                if (node->op == OP_ITE && node->arg[2] == next && is_constant(graph, node->arg[1]))
                    operand->tags |= TAG_INPUT_DEPENDENT_LOOP;
            }
        }
        id = next;
    }
    if (operand->loop_start && mixing >= ROUNDS_OF_A_LOOP)
        operand->tags |= TAG_BITWISE_LOOP;
}

/* Masks. Compilers move shifts into the constants, so a field may be no more than a mask of adjacent bits. */

static Tags mask_tags(uint64_t mask)
{
    uint64_t lowered = mask >> __builtin_ctzll(mask | UINT64_C(1) << 63);
    return lowered > 1 && (lowered & (lowered + 1)) == 0 ? TAG_BIT_MASK | TAG_BIT_FIELD : TAG_BIT_MASK;
}

static bool is_loaded(const Node *node)
{
    return node->op == OP_INPUT || node->op == OP_TABLE || op_moves_bits(node->op);
}

static Tags find_masks(const Graph *graph, NodeId id, unsigned depth)
{
    const Node *node = graph_node(graph, id);
    if (depth == 0 || op_arity(node->op) == 0 || node->op == OP_TABLE || !node_reads_bytes(node))
        return 0;
    Tags tags = 0;
    if (has_constant(graph, node, OP_AND))
        return mask_tags(constant_of(graph, node));
    if (has_constant(graph, node, OP_OR))
        tags = TAG_BIT_MASK;
    else if (cuts_within_a_byte(graph, node) && is_loaded(graph_node(graph, node->arg[0])))
        tags = node->width > 1 ? TAG_BIT_FIELD : TAG_BIT_MASK;
    for (unsigned i = 0; i < (node->op == OP_PINNED ? 1 : op_arity(node->op)); i++)
        tags |= find_masks(graph, node->arg[i], depth - 1);
    return tags;
}

/* Arithmetic and loads. */

/* How far a value has come through x - (x * reciprocal >> n) * d, which is how compilers take a remainder. */
enum division { UNDIVIDED, TIMES_RECIPROCAL, QUOTIENT, MULTIPLE };

typedef struct {
    Tags tags;
    double magnitude; /* the most that it can be, with either sign */
    enum division division;
    uint64_t reciprocal; /* once it is divided */
    double divisor;      /* of a MULTIPLE */
    bool nonlinear;
    bool loaded; /* from an address that the input chose, and at most scaled since */
} Shape;

typedef struct {
    const Graph *graph;
    GHashTable *known; /* NodeId -> Shape */
    Shape shapes[MAX_NODES];
    unsigned count;
} Walk;

static double signed_magnitude(const Node *node)
{
    double value = (double)as_signed(node->bits, node->width);
    return ABS(value);
}

static void shape_sum(const Graph *graph, const Node *node, const Shape *a, const Shape *b, Shape *shape)
{
    shape->magnitude = a->magnitude + b->magnitude;
    if (is_constant(graph, node->arg[0]) || is_constant(graph, node->arg[1])) {
        shape->division = MAX(a->division, b->division);
        shape->loaded = a->loaded || b->loaded;
    } else if (a->division == MULTIPLE || b->division == MULTIPLE) {
        shape->magnitude = MAX(a->divisor, b->divisor);
    } else if (a->division == QUOTIENT || b->division == QUOTIENT) {
        shape->division = QUOTIENT; /* its correction for a sign, or for a reciprocal that is one bit too wide */
        shape->magnitude = MAX(a->magnitude, b->magnitude);
    } else {
        shape->tags |= TAG_LINEAR;
        if (node->op == OP_ADD && shape->magnitude > (double)width_mask(node->width))
            shape->tags |= TAG_OVERFLOW;
    }
}

/* Their product is just above a power of two. The top bit of a wide reciprocal may be implied. */
static bool is_reciprocal(uint64_t reciprocal, uint64_t divisor)
{
    uint64_t product = reciprocal * divisor;
    uint64_t excess = MIN(product & width_mask(g_bit_storage(product) - 1), product & UINT32_MAX);
    return divisor > 2 && excess <= 2 * divisor && excess < product;
}

static void shape_product(const Graph *graph, const Node *node, const Shape *a, const Shape *b, Shape *shape)
{
    bool scales = is_constant(graph, node->arg[1]);
    shape->magnitude = a->magnitude * b->magnitude;
    shape->nonlinear |= !scales;
    shape->loaded = scales && a->loaded;
    if (scales && a->division >= QUOTIENT && is_reciprocal(a->reciprocal, (uint64_t)b->magnitude)) {
        shape->tags |= TAG_MODULAR;
        shape->division = MULTIPLE;
        shape->divisor = b->magnitude;
    } else if (!is_shift(graph, node)) {
        bool wraps = shape->magnitude > (double)width_mask(node->width);
        shape->tags |= (scales ? TAG_LINEAR : 0) | (wraps ? TAG_OVERFLOW : 0);
        shape->division = scales && !wraps ? TIMES_RECIPROCAL : UNDIVIDED;
        shape->reciprocal = constant_of(graph, node);
    }
}

static void shape_moved(const Graph *graph, const Node *node, const Shape *a, const Shape *b, Shape *shape)
{
    uint64_t dropped = node->op == OP_EXTRACT ? constant_of(graph, node) : 0;
    shape->division = a->division;
    shape->divisor = a->divisor;
    shape->loaded = a->loaded || b->loaded;
    if (node->op != OP_CONCAT)
        shape->magnitude = a->magnitude / (double)(UINT64_C(1) << dropped);
    if (dropped > 0 && a->division == TIMES_RECIPROCAL)
        shape->division = QUOTIENT;
    else if (node->op == OP_EXTRACT && !dropped && a->tags & TAG_LINEAR && !a->division &&
             a->magnitude > (double)width_mask(node->width))
        shape->tags |= TAG_OVERFLOW;
}

/* The remainder of a value that is known to be small: x < d ? x : x - d. Gives d, or 0. */
static uint64_t subtracted_modulus(const Graph *graph, const Node *node)
{
    const Node *test = graph_node(graph, node->arg[0]);
    if (node->op != OP_ITE || test->op != OP_ULT ||
        is_constant(graph, test->arg[0]) == is_constant(graph, test->arg[1]))
        return 0;
    bool below = is_constant(graph, test->arg[1]);
    const Node *bound = graph_node(graph, test->arg[below]), *kept = graph_node(graph, node->arg[below ? 1 : 2]),
               *reduced = graph_node(graph, node->arg[below ? 2 : 1]);
    uint64_t modulus = bound->bits + !below;
    return reduced->op != OP_CONST && ((kept->bits - reduced->bits) & width_mask(bound->width)) == modulus ? modulus
                                                                                                           : 0;
}

static void shape_operation(const Graph *graph, const Node *node, const Shape *a, const Shape *b, Shape *shape)
{
    bool by_constant = op_arity(node->op) == 2 && is_constant(graph, node->arg[1]);
    bool is_high_product = node->op == OP_UMULH || node->op == OP_SMULH;
    shape->reciprocal = a->division >= b->division ? a->reciprocal : b->reciprocal;
    if (node->op == OP_ADD || node->op == OP_SUB) {
        shape_sum(graph, node, a, b, shape);
    } else if (node->op == OP_MUL) {
        shape_product(graph, node, a, b, shape);
    } else if (op_moves_bits(node->op)) {
        shape_moved(graph, node, a, b, shape);
    } else if (node->op == OP_UREM || node->op == OP_SREM) {
        shape->tags |= TAG_MODULAR;
        shape->magnitude = b->magnitude;
        shape->nonlinear |= !by_constant;
    } else if (subtracted_modulus(graph, node)) {
        shape->tags |= TAG_MODULAR;
        shape->magnitude = (double)subtracted_modulus(graph, node);
    } else if (is_high_product && (by_constant || is_constant(graph, node->arg[0]))) {
        shape->division = QUOTIENT;
        shape->reciprocal = graph_node(graph, node->arg[by_constant])->bits;
    } else if (by_constant && node->op == OP_AND) {
        shape->magnitude = MIN(a->magnitude, (double)constant_of(graph, node));
        shape->division = a->division == TIMES_RECIPROCAL ? QUOTIENT : a->division;
        shape->loaded = a->loaded;
    } else {
        shape->nonlinear |= node->op != OP_NOT && !op_compares(node->op);
        if (is_high_product)
            shape->tags |= TAG_OVERFLOW;
        if (node->op == OP_TABLE)
            shape->tags |= a->loaded ? TAG_TABLE_LOOKUP | TAG_CHAINED_LOAD : TAG_TABLE_LOOKUP;
    }
    if (node->op == OP_PINNED)
        shape->tags |= TAG_CHAINED_LOAD;
    shape->loaded |= node->op == OP_PINNED || node->op == OP_TABLE;
}

static Shape shape_of(Walk *walk, NodeId id, unsigned depth)
{
    const Node *node = graph_node(walk->graph, id);
    const Shape *known = g_hash_table_lookup(walk->known, GUINT_TO_POINTER(id));
    if (known)
        return *known;
    if (node->op == OP_INPUT)
        return (Shape){.magnitude = UINT8_MAX};
    /* Beyond the limits, the value of the traced run stands for the bound. */
    if (!node_reads_bytes(node) || depth == MAX_DEPTH || walk->count == MAX_NODES)
        return (Shape){.magnitude = signed_magnitude(node)};
    Shape *shape = &walk->shapes[walk->count++], arguments[3] = {0};
    *shape = (Shape){.magnitude = (double)width_mask(node->width)};
    /* The shallow argument goes first, so that a long chain does not use up the walk before its terms are seen. */
    for (unsigned i = node->op == OP_PINNED ? 1 : op_arity(node->op); i-- > 0;) {
        arguments[i] = shape_of(walk, node->arg[i], depth + 1);
        shape->tags |= arguments[i].tags;
        shape->nonlinear |= arguments[i].nonlinear;
    }
    shape_operation(walk->graph, node, &arguments[0], &arguments[1], shape);
    shape->magnitude = MIN(shape->magnitude, (double)width_mask(node->width));
    g_hash_table_insert(walk->known, GUINT_TO_POINTER(id), shape);
    return *shape;
}

Operand operand_inspect(const Graph *graph, Value value)
{
    if (!value.node)
        return (Operand){0};
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    g_autofree Walk *walk = g_new(Walk, 1);
    walk->graph = graph;
    walk->known = known;
    walk->count = 0;
    Shape shape = shape_of(walk, value.node, 0);
    Operand operand = {.tags = shape.tags, .nonlinear = shape.nonlinear};
    find_loop(graph, value.node, &operand);
    /* Deeper masks are the workings of a loop or of a division. */
    if (!operand.loop_start && !(shape.tags & TAG_MODULAR))
        operand.tags |= find_masks(graph, value.node, MASK_DEPTH);
    else if (has_constant(graph, graph_node(graph, value.node), OP_AND))
        operand.tags |= TAG_BIT_MASK;
    return operand;
}
