#include "engine/expr/expr_print.h"

#include <inttypes.h>

#include "engine/expr/literal.h"

enum { MAX_DEPTH = 9, MAX_OPERAND_LENGTH = 110, MAX_LINE_LENGTH = 200 };

static const char *const infix[OP_ITE + 1] = {
    [OP_ADD] = "+",   [OP_SUB] = "-",  [OP_MUL] = "*",   [OP_AND] = "&",    [OP_OR] = "|",   [OP_XOR] = "^",
    [OP_EQ] = "==",   [OP_ULT] = "<",  [OP_SLT] = "<s",  [OP_UDIV] = "/",   [OP_UREM] = "%", [OP_SDIV] = "/s",
    [OP_SREM] = "%s", [OP_SHL] = "<<", [OP_LSHR] = ">>", [OP_ASHR] = ">>s", [OP_FADD] = "+", [OP_FSUB] = "-",
    [OP_FMUL] = "*",  [OP_FDIV] = "/", [OP_FLT] = "<",   [OP_FEQ] = "==",
};

static const char *const opposite[OP_ITE + 1] = {
    [OP_EQ] = "!=", [OP_ULT] = ">=", [OP_SLT] = ">=s", [OP_FLT] = ">=", [OP_FEQ] = "!=",
};

static const char *const function[OP_ITE + 1] = {
    [OP_SEXT] = "signed",
    [OP_CLZ] = "clz",
    [OP_CTZ] = "ctz",
    [OP_POPCOUNT] = "popcount",
    [OP_FSQRT] = "sqrt",
    [OP_FROM_INT] = "float",
    [OP_UMULH] = "mulhi",
    [OP_SMULH] = "smulhi",
    [OP_CONCAT] = "concat",
    [OP_CLMUL_LOW] = "clmul",
    [OP_CLMUL_HIGH] = "clmulhi",
    [OP_CRC32C] = "crc32c",
    [OP_TABLE] = "table",
    [OP_FROUND] = "round",
    [OP_TO_INT] = "int",
    [OP_FMA] = "fma",
    [OP_ROTATE] = "rotl",
    [OP_ITE] = "if",
    [OP_NOT] = "not",
};

static void print_summary(GString *text, const Node *node)
{
    g_string_append(text, "f(");
    if (node->first == node->last)
        g_string_append_printf(text, "input[%u]", node->first);
    else if (node_reads_bytes(node))
        g_string_append_printf(text, "input[%u..%u]", node->first, node->last);
    if (node->uses_length)
        g_string_append(text, node_reads_bytes(node) ? ", length" : "length");
    g_string_append_c(text, ')');
}

/* Whether the value is adjacent input bytes in little-endian order, starting at *first. */
static bool is_field(const Graph *graph, Value value, uint32_t *first)
{
    enum op op = value_op(graph, value);
    if (op == OP_INPUT)
        *first = graph_node(graph, value.node)->first;
    if (op == OP_PINNED)
        return is_field(graph, value_arg(graph, value, 0), first);
    if (op != OP_CONCAT)
        return op == OP_INPUT;
    Value low = value_arg(graph, value, 1);
    uint32_t high_first;
    return is_field(graph, low, first) && is_field(graph, value_arg(graph, value, 0), &high_first) &&
           high_first == *first + low.width / 8u;
}

/* The tracer gives a count of bytes as a choice that reads them and has one outcome. */
static bool is_count(const Graph *graph, Value value)
{
    Value choice = value_op(graph, value) == OP_OPAQUE ? value_arg(graph, value, 0) : value;
    return value_op(graph, choice) == OP_ITE && value_same(value_arg(graph, choice, 1), value_arg(graph, choice, 2));
}

static void print_constant(GString *text, Value value, bool as_number)
{
    if (as_number)
        g_string_append_printf(text, "%g", as_float(value.bits, value.width));
    else if (value.width == 8 && g_ascii_isgraph(value.bits))
        g_string_append_printf(text, "'%c'", (char)value.bits);
    else if (value.width > 8 && as_signed(value.bits, value.width) < 0 && as_signed(value.bits, value.width) > -4096)
        g_string_append_printf(text, "%" PRId64, as_signed(value.bits, value.width));
    else
        g_string_append_printf(text, value.bits < 100 ? "%" PRIu64 : "0x%" PRIx64, value.bits);
}

static void print(GString *text, const Graph *graph, Value value, bool as_number);

static void print_infix(GString *text, const Graph *graph, Value value, const char *symbol)
{
    bool numbers = op_is_float(value_op(graph, value));
    print(text, graph, value_arg(graph, value, 0), numbers);
    g_string_append_printf(text, " %s ", symbol);
    print(text, graph, value_arg(graph, value, 1), numbers);
}

static void print_operation(GString *text, const Graph *graph, Value value)
{
    enum op op = value_op(graph, value);
    Value a = value_arg(graph, value, 0);
    if (op == OP_ZEXT || op == OP_PINNED || op == OP_OPAQUE || op == OP_FRESIZE) {
        print(text, graph, a, false);
        return;
    }
    if (op == OP_EXTRACT) {
        g_string_append_printf(text, "u%u(", value.width);
        print(text, graph, a, false);
        if (value_arg(graph, value, 1).bits)
            g_string_append_printf(text, " >> %" PRIu64, value_arg(graph, value, 1).bits);
    } else if (infix[op]) {
        g_string_append_c(text, '(');
        print_infix(text, graph, value, infix[op]);
    } else {
        g_string_append_printf(text, "%s(", function[op]);
        for (unsigned i = 0; i < (op == OP_TABLE || op == OP_FROUND || op == OP_TO_INT ? 1 : op_arity(op)); i++) {
            g_string_append(text, i ? ", " : "");
            print(text, graph, value_arg(graph, value, i), op == OP_FMA);
        }
    }
    g_string_append_c(text, ')');
}

static void print(GString *text, const Graph *graph, Value value, bool as_number)
{
    const Node *node = graph_node(graph, value.node);
    size_t start = text->len;
    uint32_t first;
    if (!value.node)
        print_constant(text, value, as_number);
    else if (node->op == OP_LENGTH)
        g_string_append(text, "length");
    else if (node->op == OP_INPUT)
        g_string_append_printf(text, "input[%u]", node->first);
    else if (value.width > 8 && is_field(graph, value, &first))
        g_string_append_printf(text, "le%u(input[%u..%u])", value.width, first, first + value.width / 8u - 1);
    else if (is_count(graph, value))
        g_string_append_printf(text, "size(input[%u..%u])", node->first, node->last);
    else if (node->depth <= MAX_DEPTH)
        print_operation(text, graph, value);
    if (text->len == start || text->len - start > MAX_OPERAND_LENGTH)
        print_summary(g_string_truncate(text, start), node);
}

static void print_literal(GString *text, const Graph *graph, const Literal *literal)
{
    enum op op = value_op(graph, literal->left);
    if (!literal_is_equation(literal) && !literal->right.node && opposite[op]) {
        print_infix(text, graph, literal->left, literal->right.bits ? infix[op] : opposite[op]);
        return;
    }
    print(text, graph, literal->left, false);
    g_string_append(text, " == ");
    print(text, graph, literal->right, false);
}

char *expr_text(const Graph *graph, Value condition)
{
    g_autoptr(GArray) literals = literals_of(graph, condition);
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < literals->len; i++) {
        if (text->len > MAX_LINE_LENGTH) {
            g_string_append_printf(text, " && %u more", literals->len - i);
            break;
        }
        g_string_append(text, i ? " && " : "");
        print_literal(text, graph, &g_array_index(literals, Literal, i));
    }
    return g_string_free(text, false);
}
