#include "engine/expr/expr_print.h"

#include <inttypes.h>

#include "engine/expr/literal.h"
#include "engine/expr/table_inverse.h"

enum { MAX_DEPTH = 9, MAX_OPERAND_LENGTH = 110, MAX_LINE_LENGTH = 200, MAX_RANGES = 6, MAX_VISITS = 64 };
enum { SHORTEST_STRING = 4, LONGEST_STRING = 40, SMALL_NEGATIVE = 4096 };

/* How a constant is written. Only one that input bytes are compared with may be a character or a tag. */
enum style { STYLE_NUMBER, STYLE_FLOAT, STYLE_BYTES };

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
    [OP_SEXT] = "signed",        [OP_CLZ] = "clz",       [OP_CTZ] = "ctz",
    [OP_POPCOUNT] = "popcount",  [OP_FSQRT] = "sqrt",    [OP_FROM_INT] = "float",
    [OP_UMULH] = "mulhi",        [OP_SMULH] = "smulhi",  [OP_CLMUL_LOW] = "clmul",
    [OP_CLMUL_HIGH] = "clmulhi", [OP_CRC32C] = "crc32c", [OP_FROUND] = "round",
    [OP_TO_INT] = "int",         [OP_FMA] = "fma",       [OP_ROTATE] = "rotl",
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

/* The input's offset in each byte of a number, the lowest first. */
typedef struct {
    uint32_t offsets[sizeof(uint64_t)];
    unsigned filled; /* a bit for each */
    unsigned visits;
} Placement;

/* Compilers shift the bytes of a field into place in any order. `shift` is the value's place, and `end` the bit at
 * which an enclosing operation would cut it off. */
static bool place_bytes(const Graph *graph, Value value, unsigned shift, unsigned end, Placement *placement)
{
    enum op op = value_op(graph, value);
    if (!value.node || shift % 8 || shift + 8 > end || ++placement->visits > MAX_VISITS)
        return false;
    if (op == OP_INPUT) {
        unsigned bit = 1u << shift / 8, before = placement->filled;
        placement->offsets[shift / 8] = graph_node(graph, value.node)->first;
        placement->filled |= bit;
        return !(before & bit);
    }
    end = MIN(end, shift + value.width);
    if (op == OP_PINNED || op == OP_ZEXT)
        return place_bytes(graph, value_arg(graph, value, 0), shift, end, placement);
    if (op != OP_MUL && op != OP_CONCAT && op != OP_OR && op != OP_ADD && op != OP_XOR)
        return false;
    Value a = value_arg(graph, value, 0), b = value_arg(graph, value, 1);
    if (op == OP_MUL)
        return !b.node && __builtin_popcountll(b.bits) == 1 &&
               place_bytes(graph, a, shift + (unsigned)__builtin_ctzll(b.bits), end, placement);
    return place_bytes(graph, a, shift + (op == OP_CONCAT ? b.width : 0), end, placement) &&
           place_bytes(graph, b, shift, end, placement);
}

/* If the value is adjacent input bytes in that order, starting at *first, returns how many; else 0. */
static unsigned field_size(const Graph *graph, Value value, bool big_endian, uint32_t *first)
{
    Placement placement = {0};
    if (!place_bytes(graph, value, 0, 8 * sizeof(uint64_t), &placement) || placement.filled & (placement.filled + 1))
        return 0;
    unsigned size = (unsigned)__builtin_popcount(placement.filled);
    *first = placement.offsets[big_endian ? size - 1 : 0];
    for (unsigned i = 0; i < size; i++)
        if (placement.offsets[big_endian ? size - 1 - i : i] != *first + i)
            return 0;
    return size;
}

/* Whether it is a field in either order, with nothing above that. */
static bool is_any_field(const Graph *graph, Value value)
{
    unsigned little = field_size(graph, value, false, &(uint32_t){0});
    return 8 * (little ? little : field_size(graph, value, true, &(uint32_t){0})) == value.width;
}

/* The tracer gives a count of bytes as a choice that reads them and has one outcome. */
static bool is_count(const Graph *graph, Value value)
{
    Value choice = value_op(graph, value) == OP_OPAQUE ? value_arg(graph, value, 0) : value;
    return value_op(graph, choice) == OP_ITE && value_same(value_arg(graph, choice, 1), value_arg(graph, choice, 2));
}

/* A node's depth includes that of the addresses that it was loaded from, which are not printed. */
static unsigned own_depth(const Graph *graph, NodeId id, unsigned most, unsigned *visits)
{
    const Node *node = graph_node(graph, id);
    if (node->depth < most || most == 0 || ++*visits > MAX_VISITS)
        return node->depth;
    if (node->op == OP_PINNED)
        return own_depth(graph, node->arg[0], most, visits);
    unsigned depth = 0;
    for (unsigned i = 0; i < op_arity(node->op) && depth < most; i++) {
        unsigned below = own_depth(graph, node->arg[i], most - 1, visits);
        depth = MAX(depth, below + 1);
    }
    return depth;
}

static bool is_small_negative(Value value)
{
    return as_signed(value.bits, value.width) < 0 && as_signed(value.bits, value.width) > -SMALL_NEGATIVE;
}

static bool is_text(uint64_t byte)
{
    return g_ascii_isprint(byte) || byte == '\t' || byte == '\n' || byte == '\r';
}

static void print_character(GString *text, uint8_t byte, uint8_t quote)
{
    if (byte == quote || byte == '\\')
        g_string_append_printf(text, "\\%c", byte);
    else if (byte == '\t' || byte == '\n' || byte == '\r')
        g_string_append(text, byte == '\t' ? "\\t" : byte == '\n' ? "\\n" : "\\r");
    else
        g_string_append_printf(text, g_ascii_isprint(byte) ? "%c" : "\\x%02x", byte);
}

static void print_constant(GString *text, Value value, enum style style)
{
    bool is_byte = style == STYLE_BYTES && value.width == 8;
    if (style == STYLE_FLOAT) {
        g_string_append_printf(text, "%g", as_float(value.bits, value.width));
    } else if (is_byte && value.bits > '\t' && is_text(value.bits)) {
        print_character(g_string_append_c(text, '\''), (uint8_t)value.bits, '\'');
        g_string_append_c(text, '\'');
    } else if (style == STYLE_NUMBER && value.width > 8 && is_small_negative(value)) {
        g_string_append_printf(text, "%" PRId64, as_signed(value.bits, value.width));
    } else {
        g_string_append_printf(text, value.bits < (is_byte ? 16 : 100) ? "%" PRIu64 : "0x%" PRIx64, value.bits);
    }
}

static void print(GString *text, const Graph *graph, Value value, enum style style);

static enum style style_beside(const Graph *graph, Value other)
{
    return is_any_field(graph, other) ? STYLE_BYTES : STYLE_NUMBER;
}

static void print_infix(GString *text, const Graph *graph, Value value, const char *symbol)
{
    enum op op = value_op(graph, value);
    Value a = value_arg(graph, value, 0), b = value_arg(graph, value, 1);
    enum style style = op_is_float(op)               ? STYLE_FLOAT
                       : op == OP_EQ || op == OP_ULT ? style_beside(graph, a.node ? a : b)
                                                     : STYLE_NUMBER;
    bool subtracts = op == OP_ADD && !b.node && b.width >= 8 && is_small_negative(b);
    print(text, graph, a, style);
    g_string_append_printf(text, " %s ", subtracts ? "-" : symbol);
    print(text, graph, subtracts ? constant(-b.bits, b.width) : b, style);
}

static void print_bits(GString *text, const Graph *graph, Value value)
{
    Value whole = value_arg(graph, value, 0);
    uint64_t lowest = value_arg(graph, value, 1).bits;
    bool is_cast = lowest == 0 && value.width % 8 == 0, is_top = lowest + value.width == whole.width;
    if (is_cast)
        g_string_append_printf(text, "u%u", value.width);
    g_string_append(text, lowest && !is_top ? "((" : "(");
    print(text, graph, whole, STYLE_NUMBER);
    if (lowest)
        g_string_append_printf(text, " >> %" PRIu64 "%s", lowest, is_top ? "" : ")");
    if (!is_cast && !is_top)
        g_string_append_printf(text, value.width < 4 ? " & %" PRIu64 : " & 0x%" PRIx64, width_mask(value.width));
    g_string_append_c(text, ')');
}

/* Each "$" of the form stands for the next argument. */
static void print_form(GString *text, const Graph *graph, Value value, const char *form)
{
    for (unsigned argument = 0; *form; form++) {
        if (*form == '$')
            print(text, graph, value_arg(graph, value, argument++),
                  value_op(graph, value) >= OP_FMA && op_is_float(value_op(graph, value)) ? STYLE_FLOAT : STYLE_NUMBER);
        else
            g_string_append_c(text, *form);
    }
}

static void print_operation(GString *text, const Graph *graph, Value value)
{
    enum op op = value_op(graph, value);
    if (op == OP_ZEXT || op == OP_PINNED || op == OP_OPAQUE || op == OP_FRESIZE) {
        print_form(text, graph, value, "$");
    } else if (op == OP_EXTRACT) {
        print_bits(text, graph, value);
    } else if (op == OP_CONCAT) {
        g_autofree char *form = g_strdup_printf("($ << %u | $)", value_arg(graph, value, 1).width);
        print_form(text, graph, value, form);
    } else if (op == OP_NOT) {
        print_form(text, graph, value, value.width == 1 ? "!$" : "~$");
    } else if (op == OP_ITE || op == OP_TABLE) {
        print_form(text, graph, value, op == OP_ITE ? "($ ? $ : $)" : "table[$]");
    } else if (op == OP_FCALL) {
        enum math_function called = (enum math_function)value_arg(graph, value, 2).bits;
        print_form(g_string_append(text, math_function_name(called)), graph, value,
                   called < MATH_FIRST_OF_TWO ? "($)" : "($, $)");
    } else if (infix[op]) {
        print_infix(g_string_append_c(text, '('), graph, value, infix[op]);
        g_string_append_c(text, ')');
    } else {
        static const char *const arguments[] = {"", "($)", "($, $)", "($, $, $)"};
        print_form(g_string_append(text, function[op]), graph, value,
                   arguments[op == OP_FROUND || op == OP_TO_INT ? 1 : op_arity(op)]);
    }
}

static void print(GString *text, const Graph *graph, Value value, enum style style)
{
    const Node *node = graph_node(graph, value.node);
    size_t start = text->len;
    uint32_t first = 0;
    unsigned little = field_size(graph, value, false, &first);
    unsigned size = little ? little : field_size(graph, value, true, &first);
    if (!value.node)
        print_constant(text, value, style);
    else if (node->op == OP_LENGTH)
        g_string_append(text, "length");
    else if (size == 1)
        g_string_append_printf(text, "input[%u]", first);
    else if (size > 1)
        g_string_append_printf(text, "%s%u(input[%u..%u])", little ? "le" : "be", 8 * size, first, first + size - 1);
    else if (is_count(graph, value))
        g_string_append_printf(text, "size(input[%u..%u])", node->first, node->last);
    else if (own_depth(graph, value.node, MAX_DEPTH + 1, &(unsigned){0}) <= MAX_DEPTH)
        print_operation(text, graph, value);
    if (text->len == start || text->len - start > MAX_OPERAND_LENGTH)
        print_summary(g_string_truncate(text, start), node);
}

static void print_comparison(GString *text, const Graph *graph, Value subject, const char *symbol, uint64_t bits)
{
    print(text, graph, subject, STYLE_NUMBER);
    g_string_append_printf(text, " %s ", symbol);
    print_constant(text, constant(bits, subject.width), style_beside(graph, subject));
}

static void print_range(GString *text, const Graph *graph, Value subject, uint64_t low, uint64_t high, bool is_inside)
{
    if (low == high) {
        print_comparison(text, graph, subject, is_inside ? "==" : "!=", low);
        return;
    }
    print_comparison(g_string_append(text, is_inside ? "" : "("), graph, subject, is_inside ? ">=" : "<", low);
    print_comparison(g_string_append(text, is_inside ? " && " : " || "), graph, subject, is_inside ? "<=" : ">", high);
    g_string_append(text, is_inside ? "" : ")");
}

static void print_set(GString *text, const Graph *graph, Value subject, const GArray *set)
{
    const uint64_t *values = (void *)set->data;
    if (values[set->len - 1] - values[0] == set->len - 1) {
        print_range(text, graph, subject, values[0], values[set->len - 1], true);
        return;
    }
    print(text, graph, subject, STYLE_NUMBER);
    unsigned next = 0;
    for (unsigned ranges = 0; next < set->len && ranges < MAX_RANGES; ranges++) {
        unsigned first = next++;
        while (next < set->len && values[next] == values[next - 1] + 1)
            next++;
        print_constant(g_string_append(text, ranges ? ", " : " in {"), constant(values[first], subject.width),
                       style_beside(graph, subject));
        if (next > first + 1)
            print_constant(g_string_append(text, ".."), constant(values[next - 1], subject.width),
                           style_beside(graph, subject));
    }
    g_string_append(text, next < set->len ? ", ...}" : "}");
}

/* A compiler tests low <= x && x <= high as x - low < count, or as count - 1 < x - low for the opposite. */
static bool print_as_range(GString *text, const Graph *graph, const Literal *literal)
{
    if (literal->right.node || value_op(graph, literal->left) != OP_ULT)
        return false;
    bool is_reversed = !value_arg(graph, literal->left, 0).node;
    Value sum = value_arg(graph, literal->left, is_reversed), bound = value_arg(graph, literal->left, !is_reversed);
    if (bound.node || value_op(graph, sum) != OP_ADD || value_arg(graph, sum, 1).node || (!bound.bits && !is_reversed))
        return false;
    Value subject = value_arg(graph, sum, 0);
    subject = value_op(graph, subject) == OP_ZEXT ? value_arg(graph, subject, 0) : subject;
    uint64_t low = -value_arg(graph, sum, 1).bits & width_mask(sum.width), high = low + bound.bits - !is_reversed;
    if (high < low || high > width_mask(subject.width))
        return false;
    print_range(text, graph, subject, low, high, (literal->right.bits != 0) != is_reversed);
    return true;
}

/* A constant of four letters or more, such as a chunk's tag, is also shown as it stands in the file. */
static void print_tag(GString *text, const Graph *graph, const Literal *literal)
{
    unsigned size = literal->left.width / 8u;
    if (literal->right.node || size < SHORTEST_STRING || !is_any_field(graph, literal->left))
        return;
    bool big_endian = field_size(graph, literal->left, true, &(uint32_t){0}) > 0;
    g_autoptr(GString) tag = g_string_new(NULL);
    for (unsigned i = 0; i < size; i++) {
        uint8_t byte = (uint8_t)(literal->right.bits >> 8 * (big_endian ? size - 1 - i : i));
        if (!g_ascii_isprint(byte))
            return;
        print_character(tag, byte, '"');
    }
    g_string_append_printf(text, " /* \"%s\" */", tag->str);
}

static void print_literal(GString *text, const Graph *graph, const Literal *literal)
{
    static const char *const mirrored[2][2] = {{"<=", ">"}, {"<=s", ">s"}};
    enum op op = value_op(graph, literal->left);
    Value subject;
    g_autoptr(GArray) set = table_inverse(graph, literal, &subject);
    if (set) {
        print_set(text, graph, subject, set);
    } else if (op == OP_OPAQUE && literal->left.width == 1 && !value_arg(graph, literal->left, 0).node) {
        /* The tracer says so of a field that is too short or too long for its keyword. */
        g_string_append(text, "the field has another size");
    } else if (print_as_range(text, graph, literal)) {
        return;
    } else if (literal_is_equation(literal) || literal->right.node || !opposite[op]) {
        print(text, graph, literal->left, STYLE_NUMBER);
        print(g_string_append(text, " == "), graph, literal->right, style_beside(graph, literal->left));
        print_tag(text, graph, literal);
    } else if ((op == OP_ULT || op == OP_SLT) && !value_arg(graph, literal->left, 0).node) {
        print_comparison(text, graph, value_arg(graph, literal->left, 1), mirrored[op == OP_SLT][literal->right.bits],
                         value_arg(graph, literal->left, 0).bits);
    } else {
        print_infix(text, graph, literal->left, literal->right.bits ? infix[op] : opposite[op]);
    }
}

static bool fixes_byte(const Graph *graph, const Literal *literal, uint32_t *offset)
{
    return literal->left.width == 8 && !literal->right.node && field_size(graph, literal->left, false, offset) == 1;
}

/* Prints equations on neighbouring bytes, in either order, as one string. Returns how many; 0 if there are too few. */
static unsigned print_string(GString *text, const Graph *graph, const Literal *literals, unsigned available)
{
    uint32_t first, offset;
    if (available < SHORTEST_STRING || !fixes_byte(graph, &literals[0], &first) ||
        !fixes_byte(graph, &literals[1], &offset))
        return 0;
    bool falls = offset < first;
    unsigned count = 1;
    while (count < MIN(available, LONGEST_STRING) && fixes_byte(graph, &literals[count], &offset) &&
           offset == (falls ? first - count : first + count))
        count++;
    if (count < SHORTEST_STRING)
        return 0;
    first -= falls ? count - 1 : 0;
    g_string_append_printf(text, "input[%u..%u] == \"", first, first + count - 1);
    for (unsigned i = 0; i < count; i++)
        print_character(text, (uint8_t)literals[falls ? count - 1 - i : i].right.bits, '"');
    g_string_append_c(text, '"');
    return count;
}

char *expr_text(const Graph *graph, Value condition)
{
    g_autoptr(GArray) literals = literals_of(graph, condition);
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < literals->len;) {
        if (text->len > MAX_LINE_LENGTH) {
            g_string_append_printf(text, " && %u more", literals->len - i);
            break;
        }
        const Literal *next = &g_array_index(literals, Literal, i);
        unsigned printed = print_string(g_string_append(text, i ? " && " : ""), graph, next, literals->len - i);
        if (!printed)
            print_literal(text, graph, next);
        i += MAX(printed, 1);
    }
    return g_string_free(text, false);
}
