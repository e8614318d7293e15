#include "engine/expr/smtlib.h"

#include <inttypes.h>

enum { MAX_NODES = 160, MAX_TERM_LENGTH = 72 };

static const char *const names[OP_ITE + 1] = {
    [OP_NOT] = "bvnot",   [OP_ADD] = "bvadd", [OP_MUL] = "bvmul",     [OP_AND] = "bvand",   [OP_OR] = "bvor",
    [OP_XOR] = "bvxor",   [OP_SUB] = "bvsub", [OP_UDIV] = "bvudiv",   [OP_SDIV] = "bvsdiv", [OP_UREM] = "bvurem",
    [OP_SREM] = "bvsrem", [OP_SHL] = "bvshl", [OP_LSHR] = "bvlshr",   [OP_ASHR] = "bvashr", [OP_EQ] = "=",
    [OP_ULT] = "bvult",   [OP_SLT] = "bvslt", [OP_CONCAT] = "concat",
};

static const char *const connectives[OP_ITE + 1] = {
    [OP_NOT] = "not", [OP_AND] = "and", [OP_OR] = "or", [OP_XOR] = "xor"};

typedef struct {
    const Graph *graph;
    GString *script;
    GHashTable *terms; /* NodeId -> its text or name */
    unsigned nodes, definitions;
    bool failed;
} Writer;

/* Truth values are written as Bool, and converted where they meet other bits. */
static bool is_truth(const Node *node)
{
    return op_compares(node->op) || (node->width == 1 && connectives[node->op]);
}

static const char *term_of(Writer *writer, NodeId id);

static char *as_bits(Writer *writer, NodeId id)
{
    const char *term = term_of(writer, id);
    return is_truth(graph_node(writer->graph, id)) ? g_strdup_printf("(ite %s #b1 #b0)", term) : g_strdup(term);
}

static char *as_truth(Writer *writer, NodeId id)
{
    const char *term = term_of(writer, id);
    return is_truth(graph_node(writer->graph, id)) ? g_strdup(term) : g_strdup_printf("(= %s #b1)", term);
}

static char *apply(Writer *writer, const Node *node, const char *name, char *(*convert)(Writer *, NodeId))
{
    g_autofree char *a = convert(writer, node->arg[0]);
    g_autofree char *b = op_arity(node->op) > 1 ? convert(writer, node->arg[1]) : NULL;
    return g_strdup_printf("(%s %s%s%s)", name, a, b ? " " : "", b ? b : "");
}

static char *write_indexed(Writer *writer, const Node *node)
{
    g_autofree char *a = as_bits(writer, node->arg[0]);
    unsigned added = node->width - graph_node(writer->graph, node->arg[0])->width;
    unsigned index = (unsigned)graph_node(writer->graph, node->arg[1])->bits;
    switch (node->op) {
    case OP_EXTRACT:
        return g_strdup_printf("((_ extract %u %u) %s)", index + node->width - 1, index, a);
    case OP_ROTATE:
        return g_strdup_printf("((_ rotate_left %u) %s)", index, a);
    case OP_ZEXT:
    case OP_SEXT:
        return g_strdup_printf("((_ %s_extend %u) %s)", node->op == OP_ZEXT ? "zero" : "sign", added, a);
    default:
        return g_steal_pointer(&a);
    }
}

static char *write_shift(Writer *writer, const Node *node)
{
    g_autofree char *a = as_bits(writer, node->arg[0]), *count = as_bits(writer, node->arg[1]);
    unsigned width = graph_node(writer->graph, node->arg[1])->width;
    writer->failed |= width > node->width;
    return g_strdup_printf("(%s %s ((_ zero_extend %u) %s))", names[node->op], a, node->width - width, count);
}

static char *write_choice(Writer *writer, const Node *node)
{
    g_autofree char *test = as_truth(writer, node->arg[0]), *then = as_bits(writer, node->arg[1]),
                    *otherwise = as_bits(writer, node->arg[2]);
    return g_strdup_printf("(ite %s %s %s)", test, then, otherwise);
}

static char *write_node(Writer *writer, const Node *node)
{
    switch (node->op) {
    case OP_CONST:
        return node->width % 4 ? g_strdup_printf("(_ bv%" PRIu64 " %u)", node->bits, node->width)
                               : g_strdup_printf("#x%0*" PRIx64, node->width / 4, node->bits);
    case OP_INPUT:
        return g_strdup_printf("b%u", node->first);
    case OP_EXTRACT:
    case OP_ROTATE:
    case OP_ZEXT:
    case OP_SEXT:
    case OP_PINNED:
    case OP_OPAQUE:
        return write_indexed(writer, node);
    case OP_SHL:
    case OP_LSHR:
    case OP_ASHR:
        return write_shift(writer, node);
    case OP_ITE:
        return write_choice(writer, node);
    default:
        if (node->width == 1 && connectives[node->op])
            return apply(writer, node, connectives[node->op], as_truth);
        writer->failed |= !names[node->op];
        return writer->failed ? g_strdup("") : apply(writer, node, names[node->op], as_bits);
    }
}

/* A long term gets a name, which keeps lines short and shared terms from being written again. */
static const char *term_of(Writer *writer, NodeId id)
{
    char *term = g_hash_table_lookup(writer->terms, GUINT_TO_POINTER(id));
    if (term || (writer->failed |= ++writer->nodes > MAX_NODES))
        return term ? term : "";
    const Node *node = graph_node(writer->graph, id);
    term = write_node(writer, node);
    if (strlen(term) > MAX_TERM_LENGTH) {
        g_autofree char *sort = is_truth(node) ? g_strdup("Bool") : g_strdup_printf("(_ BitVec %u)", node->width);
        g_string_append_printf(writer->script, "(define-fun t%u () %s %s)\n", ++writer->definitions, sort, term);
        g_free(term);
        term = g_strdup_printf("t%u", writer->definitions);
    }
    g_hash_table_insert(writer->terms, GUINT_TO_POINTER(id), term);
    return term;
}

char *expr_smtlib(const Graph *graph, Value condition)
{
    g_autoptr(GHashTable) terms = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Writer writer = {graph, g_string_new(NULL), terms, .failed = !condition.node};
    g_autofree char *truth = as_truth(&writer, condition.node);
    g_string_append_printf(writer.script, "(assert %s)", truth);
    return g_string_free(writer.script, writer.failed);
}
