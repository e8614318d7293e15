#include "engine/solver/methods/z3_encoding.h"

typedef struct {
    Z3_context z;
    Z3_solver solver;
    const PackedFormula *formula;
    Z3_ast *terms;
} Encoder;

typedef Z3_ast (*Binary)(Z3_context, Z3_ast, Z3_ast);

static const Binary plain_binary[OP_ITE + 1] = {
    [OP_ADD] = Z3_mk_bvadd,   [OP_SUB] = Z3_mk_bvsub,     [OP_AND] = Z3_mk_bvand,   [OP_OR] = Z3_mk_bvor,
    [OP_XOR] = Z3_mk_bvxor,   [OP_UDIV] = Z3_mk_bvudiv,   [OP_SDIV] = Z3_mk_bvsdiv, [OP_UREM] = Z3_mk_bvurem,
    [OP_SREM] = Z3_mk_bvsrem, [OP_CONCAT] = Z3_mk_concat,
};

static Z3_ast number(Z3_context z, uint64_t bits, unsigned width)
{
    return Z3_mk_unsigned_int64(z, bits, Z3_mk_bv_sort(z, width));
}

static unsigned width_of(Z3_context z, Z3_ast term)
{
    return Z3_get_bv_sort_size(z, Z3_get_sort(z, term));
}

static Z3_ast resized(Z3_context z, Z3_ast term, unsigned width)
{
    unsigned present = width_of(z, term);
    return present > width ? Z3_mk_extract(z, width - 1, 0, term) : Z3_mk_zero_ext(z, width - present, term);
}

static Z3_ast as_bit(Z3_context z, Z3_ast truth)
{
    return Z3_mk_ite(z, truth, number(z, 1, 1), number(z, 0, 1));
}

static Z3_ast bit_is_set(Z3_context z, Z3_ast term, unsigned bit)
{
    return Z3_mk_eq(z, Z3_mk_extract(z, bit, bit, term), number(z, 1, 1));
}

static Z3_ast shifted(Z3_context z, Binary shift, Z3_ast a, Z3_ast count)
{
    unsigned width = width_of(z, a), common = MAX(width, width_of(z, count));
    a = shift == Z3_mk_bvashr ? Z3_mk_sign_ext(z, common - width, a) : resized(z, a, common);
    return resized(z, shift(z, a, resized(z, count, common)), width);
}

static Z3_ast high_product(Z3_context z, Z3_ast (*extend)(Z3_context, unsigned, Z3_ast), Z3_ast a, Z3_ast b)
{
    unsigned width = width_of(z, a);
    return Z3_mk_extract(z, 2 * width - 1, width, Z3_mk_bvmul(z, extend(z, width, a), extend(z, width, b)));
}

static Z3_ast counted_bits(Z3_context z, enum op op, Z3_ast a)
{
    unsigned width = width_of(z, a);
    Z3_ast count = number(z, op == OP_POPCOUNT ? 0 : width, width);
    for (unsigned bit = 0; bit < width; bit++) {
        if (op == OP_POPCOUNT)
            count = Z3_mk_bvadd(z, count, resized(z, Z3_mk_extract(z, bit, bit, a), width));
        else
            count = Z3_mk_ite(z, bit_is_set(z, a, op == OP_CLZ ? bit : width - 1 - bit),
                              number(z, width - 1 - bit, width), count);
    }
    return count;
}

static Z3_ast carryless_product(Z3_context z, Z3_ast a, Z3_ast b, bool high)
{
    Z3_ast zero = number(z, 0, 64), product = zero;
    for (unsigned bit = 0; bit < 64; bit++) {
        Z3_ast part = high ? Z3_mk_bvlshr(z, a, number(z, 64 - bit, 64)) : Z3_mk_bvshl(z, a, number(z, bit, 64));
        product = Z3_mk_bvxor(z, product, Z3_mk_ite(z, bit_is_set(z, b, bit), part, zero));
    }
    return product;
}

static Z3_ast crc32c(Z3_context z, Z3_ast data, Z3_ast state)
{
    state = Z3_mk_bvxor(z, resized(z, state, 64), resized(z, data, 64));
    for (unsigned bit = width_of(z, data); bit > 0; bit--)
        state = Z3_mk_bvxor(z, Z3_mk_bvlshr(z, state, number(z, 1, 64)),
                            Z3_mk_ite(z, bit_is_set(z, state, 0), number(z, CRC32C_POLYNOMIAL, 64), number(z, 0, 64)));
    return resized(z, state, 32);
}

/* The entries from `start` whose positions differ in their lowest `bits` bits. */
static Z3_ast table_tree(Z3_context z, const Table *table, Z3_ast position, uint32_t start, unsigned bits)
{
    if (bits == 0)
        return number(z, table_entry(table, table->first + start), 8u * table->entry_bytes);
    uint32_t middle = start + (1u << (bits - 1));
    Z3_ast low = table_tree(z, table, position, start, bits - 1);
    Z3_ast high = middle < table->count ? table_tree(z, table, position, middle, bits - 1) : low;
    return Z3_is_eq_ast(z, low, high) ? low : Z3_mk_ite(z, bit_is_set(z, position, bits - 1), high, low);
}

static Z3_ast look_up(const Encoder *e, const Table *table, Z3_ast index)
{
    Z3_ast position = Z3_mk_bvsub(e->z, resized(e->z, index, 64), number(e->z, table->first, 64));
    Z3_solver_assert(e->z, e->solver, Z3_mk_bvult(e->z, position, number(e->z, table->count, 64)));
    return table_tree(e->z, table, position, 0, g_bit_storage(table->count - 1));
}

static Z3_sort float_sort(Z3_context z, unsigned width)
{
    return width == 32 ? Z3_mk_fpa_sort_32(z) : Z3_mk_fpa_sort_64(z);
}

static Z3_ast rounding_mode(Z3_context z, uint64_t rounding)
{
    static Z3_ast (*const modes[])(Z3_context) = {Z3_mk_fpa_rne, Z3_mk_fpa_rtn, Z3_mk_fpa_rtp, Z3_mk_fpa_rtz};
    return modes[rounding & 3](z);
}

static Z3_ast encode_float(const Encoder *e, const FormulaStep *step, Z3_ast a, Z3_ast b)
{
    static Z3_ast (*const arithmetic[])(Z3_context, Z3_ast, Z3_ast, Z3_ast) = {Z3_mk_fpa_add, Z3_mk_fpa_sub,
                                                                               Z3_mk_fpa_mul, Z3_mk_fpa_div};
    Z3_context z = e->z;
    Z3_ast nearest = Z3_mk_fpa_rne(z), given = rounding_mode(z, e->formula->step[step->arg[1]].bits);
    if (step->op == OP_FROM_INT)
        return Z3_mk_fpa_to_ieee_bv(z, Z3_mk_fpa_to_fp_signed(z, nearest, a, float_sort(z, step->width)));
    Z3_ast x = Z3_mk_fpa_to_fp_bv(z, a, float_sort(z, step->a_width));
    switch (step->op) {
    case OP_TO_INT:
        return Z3_mk_fpa_to_sbv(z, given, x, step->width);
    case OP_FROUND:
        return Z3_mk_fpa_to_ieee_bv(z, Z3_mk_fpa_round_to_integral(z, given, x));
    case OP_FSQRT:
        return Z3_mk_fpa_to_ieee_bv(z, Z3_mk_fpa_sqrt(z, nearest, x));
    case OP_FRESIZE:
        return Z3_mk_fpa_to_ieee_bv(z, Z3_mk_fpa_to_fp_float(z, nearest, x, float_sort(z, step->width)));
    default:
        break;
    }
    Z3_ast y = Z3_mk_fpa_to_fp_bv(z, b, float_sort(z, step->a_width));
    if (step->op == OP_FMA)
        return Z3_mk_fpa_to_ieee_bv(
            z,
            Z3_mk_fpa_fma(z, nearest, x, y, Z3_mk_fpa_to_fp_bv(z, e->terms[step->arg[2]], float_sort(z, step->width))));
    if (op_compares(step->op))
        return as_bit(z, step->op == OP_FLT ? Z3_mk_fpa_lt(z, x, y) : Z3_mk_fpa_eq(z, x, y));
    return Z3_mk_fpa_to_ieee_bv(z, arithmetic[(step->op - OP_FADD) & 3](z, nearest, x, y));
}

static Z3_ast encode_step(const Encoder *e, const FormulaStep *step)
{
    Z3_context z = e->z;
    Z3_ast a = e->terms[step->arg[0]], b = e->terms[step->arg[1]];
    uint64_t b_bits = e->formula->step[step->arg[1]].bits;
    bool b_is_fixed = e->formula->step[step->arg[1]].op == OP_CONST;
    switch (step->op) {
    case OP_NOT:
        return Z3_mk_bvnot(z, a);
    case OP_ZEXT:
    case OP_OPAQUE:
        return resized(z, a, step->width);
    case OP_SEXT:
        return Z3_mk_sign_ext(z, step->width - step->a_width, a);
    case OP_CLZ:
    case OP_CTZ:
    case OP_POPCOUNT:
        return counted_bits(z, step->op, a);
    case OP_MUL:
        if (b_is_fixed && __builtin_popcountll(b_bits) == 1)
            return Z3_mk_bvshl(z, a, number(z, (unsigned)__builtin_ctzll(b_bits), step->width));
        return Z3_mk_bvmul(z, a, b);
    case OP_UMULH:
    case OP_SMULH:
        return high_product(z, step->op == OP_UMULH ? Z3_mk_zero_ext : Z3_mk_sign_ext, a, b);
    case OP_SHL:
        return shifted(z, Z3_mk_bvshl, a, b);
    case OP_LSHR:
        return shifted(z, Z3_mk_bvlshr, a, b);
    case OP_ASHR:
        return shifted(z, Z3_mk_bvashr, a, b);
    case OP_ROTATE:
        return Z3_mk_rotate_left(z, (unsigned)b_bits, a);
    case OP_EQ:
        return as_bit(z, Z3_mk_eq(z, a, b));
    case OP_ULT:
        return as_bit(z, Z3_mk_bvult(z, a, b));
    case OP_SLT:
        return as_bit(z, Z3_mk_bvslt(z, a, b));
    case OP_EXTRACT:
        return Z3_mk_extract(z, (unsigned)b_bits + step->width - 1, (unsigned)b_bits, a);
    case OP_CLMUL_LOW:
    case OP_CLMUL_HIGH:
        return carryless_product(z, a, b, step->op == OP_CLMUL_HIGH);
    case OP_CRC32C:
        return crc32c(z, a, b);
    case OP_TABLE:
        return look_up(e, formula_table(e->formula, step), a);
    case OP_ITE:
        return Z3_mk_ite(z, bit_is_set(z, a, 0), b, e->terms[step->arg[2]]);
    default:
        return plain_binary[step->op] ? plain_binary[step->op](z, a, b) : encode_float(e, step, a, b);
    }
}

static Z3_ast encode_byte(const Encoder *e, unsigned index)
{
    Z3_context z = e->z;
    const bool *allows = formula_domain(e->formula, index);
    g_autofree char *name = g_strdup_printf("input_%u", formula_input_offset(e->formula, index));
    Z3_ast byte = Z3_mk_const(z, Z3_mk_string_symbol(z, name), Z3_mk_bv_sort(z, 8)), runs[128];
    unsigned count = 0;
    for (unsigned start = 0, end; start < 256; start = end + 1) {
        for (end = start; end < 256 && allows[end];)
            end++;
        if (end > start)
            runs[count++] = Z3_mk_and(
                z, 2,
                (Z3_ast[]){Z3_mk_bvuge(z, byte, number(z, start, 8)), Z3_mk_bvule(z, byte, number(z, end - 1, 8))});
    }
    if (memchr(allows, false, 256))
        Z3_solver_assert(z, e->solver, Z3_mk_or(z, count, runs));
    return byte;
}

/* Steps that only move bits stay unnamed, so that Z3 still sees which bits are constant. */
static bool is_worth_a_name(enum op op)
{
    return op == OP_ADD || op == OP_SUB || op == OP_XOR || op == OP_TABLE || op == OP_ITE;
}

Z3_ast *z3_encode(Z3_context z, Z3_solver solver, const PackedFormula *formula, enum encoding encoding)
{
    Encoder e = {z, solver, formula, g_new0(Z3_ast, formula->steps)};
    for (StepId id = 0; id < formula->steps; id++) {
        const FormulaStep *step = &formula->step[id];
        if (step->op == OP_INPUT || step->op == OP_CONST) {
            e.terms[id] = step->op == OP_INPUT ? encode_byte(&e, id) : number(z, step->bits, step->width);
            continue;
        }
        e.terms[id] = encode_step(&e, step);
        if (encoding == ENCODING_NAMED && is_worth_a_name(step->op)) {
            Z3_ast name = Z3_mk_fresh_const(z, "step", Z3_mk_bv_sort(z, step->width));
            Z3_solver_assert(z, solver, Z3_mk_eq(z, name, e.terms[id]));
            e.terms[id] = name;
        }
    }
    const Check *checks = formula_checks(formula);
    for (unsigned i = 0; i < formula->checks; i++)
        Z3_solver_assert(z, solver, Z3_mk_eq(z, e.terms[checks[i].left], e.terms[checks[i].right]));
    return e.terms;
}
