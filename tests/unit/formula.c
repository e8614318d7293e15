#include "formula.h"

#include <math.h>

#define PICK(random, list) (list)[random_below(random, G_N_ELEMENTS(list))]

uint64_t random_number(GRand *random, unsigned width)
{
    static const double floats[] = {0.0, -0.0, 0.5, -0.5, 1, -1.5, 2.5, 1e9, -3e9, 1e19, 1e-40, INFINITY, NAN};
    uint64_t bits = (uint64_t)g_rand_int(random) << 32, power = UINT64_C(1) << random_below(random, width);
    bits |= g_rand_int(random);
    uint64_t nudge = (uint64_t)random_below(random, 3) - 1;
    const uint64_t kinds[] = {
        bits,
        bits,
        bits & (power - 1),
        bits % 70,
        nudge,
        power,
        power + nudge,
        0 - power,
        sign_bit(width) + nudge,
        width == 32 || width == 64 ? float_bits(PICK(random, floats), width) : bits,
    };
    return PICK(random, kinds) & width_mask(width);
}

GArray *offsets_below(unsigned size)
{
    GArray *offsets = offsets_new();
    for (uint32_t offset = 0; offset < size; offset++)
        g_array_append_val(offsets, offset);
    return offsets;
}

Value input_number(Graph *graph, const uint8_t *input, unsigned first, unsigned width)
{
    Value number = graph_input(graph, first, input[first]);
    for (unsigned at = first + 1; number.width < width; at++)
        number = expr_concat(graph, graph_input(graph, at, input[at]), number);
    return expr_extract(graph, number, 0, width);
}

const uint64_t *slice_run(Slice *slice, const uint8_t *input)
{
    for (unsigned i = 0; i < slice->free->len; i++)
        slice_values(slice)[i] = input[offsets_at(slice->free, i)];
    slice_evaluate(slice, slice->computed);
    return slice_values(slice);
}

static void fill_input(GRand *random, uint8_t *input, unsigned size)
{
    unsigned field = 1u << random_below(random, 4);
    uint64_t bits = 0;
    for (unsigned i = 0; i < size; i++, bits >>= 8) {
        if (i % field == 0)
            bits = random_number(random, 8 * field);
        input[i] = (uint8_t)bits;
    }
}

Formula *formula_new(uint32_t seed, unsigned size)
{
    g_assert_cmpuint(size, <=, FORMULA_MAX_BYTES);
    Formula *formula = g_new0(Formula, 1);
    formula->random = g_rand_new_with_seed(seed);
    formula->size = size;
    for (unsigned sample = 0; sample < FORMULA_SAMPLES; sample++)
        fill_input(formula->random, formula->inputs[sample], size);
    g_autoptr(GBytes) input = g_bytes_new(formula->inputs[0], size);
    formula->offsets = offsets_below(size);
    formula->trace = trace_new(input);
    formula->graph = formula->trace->graph;
    formula->terms = g_ptr_array_new_with_free_func(g_free);
    return formula;
}

void formula_free(Formula *formula)
{
    g_rand_free(formula->random);
    g_array_unref(formula->offsets);
    trace_free(formula->trace);
    g_ptr_array_unref(formula->terms);
    g_free(formula);
}

static Term *term_new(Formula *f, Value value)
{
    Term *term = g_new(Term, 1);
    term->value = value;
    g_ptr_array_add(f->terms, term);
    return term;
}

const Term *term_make(Formula *f, enum op op, unsigned width, const Term *a, const Term *b, const Term *c)
{
    static const Term absent;
    b = b ? b : &absent;
    c = c ? c : &absent;
    Term *term = term_new(f, expr_make(f->graph, op, width, a->value, b->value, c->value));
    g_assert_cmpuint(term->value.width, ==, width);
    for (unsigned i = 0; i < FORMULA_SAMPLES; i++)
        term->expected[i] = op_apply(op, width, a->value.width, a->expected[i], b->expected[i], c->expected[i]);
    return term;
}

const Term *term_constant(Formula *f, uint64_t bits, unsigned width)
{
    Term *term = term_new(f, constant(bits, width));
    for (unsigned i = 0; i < FORMULA_SAMPLES; i++)
        term->expected[i] = term->value.bits;
    return term;
}

const Term *term_byte(Formula *f, unsigned offset)
{
    Term *term = term_new(f, graph_input(f->graph, offset, f->inputs[0][offset]));
    for (unsigned i = 0; i < FORMULA_SAMPLES; i++)
        term->expected[i] = f->inputs[i][offset];
    return term;
}

const Term *term_unary(Formula *f, enum op op, unsigned width, const Term *a)
{
    return term_make(f, op, width, a, NULL, NULL);
}

const Term *term_binary(Formula *f, enum op op, const Term *a, const Term *b)
{
    return term_make(f, op, op_compares(op) ? 1 : a->value.width, a, b, NULL);
}

const Term *term_with_constant(Formula *f, enum op op, const Term *a, uint64_t bits)
{
    return term_binary(f, op, a, term_constant(f, bits, a->value.width));
}

static const Term *extract(Formula *f, const Term *a, unsigned lowest, unsigned width)
{
    return term_make(f, OP_EXTRACT, width, a, term_constant(f, lowest, 8), NULL);
}

static const Term *concat(Formula *f, const Term *high, const Term *low)
{
    return term_make(f, OP_CONCAT, (unsigned)high->value.width + low->value.width, high, low, NULL);
}

static const Term *shift(Formula *f, enum op op, const Term *a, unsigned count)
{
    return term_binary(f, op, a, term_constant(f, count, 8));
}

static unsigned random_width(Formula *f)
{
    static const unsigned usual[] = {1, 8, 8, 16, 32, 32, 32, 64, 64};
    return random_below(f->random, 8) ? PICK(f->random, usual) : 1 + random_below(f->random, 64);
}

static const Term *random_constant(Formula *f, unsigned width)
{
    return term_constant(f, random_number(f->random, width), width);
}

static const Term *leaf(Formula *f, unsigned width)
{
    unsigned offset = random_below(f->random, f->size);
    const Term *term = term_byte(f, offset);
    for (bool whole = g_rand_boolean(f->random); whole && term->value.width < width;)
        term = concat(f, term_byte(f, ++offset % f->size), term);
    if (term->value.width >= width)
        return extract(f, term, random_below(f->random, term->value.width - width + 1), width);
    return term_unary(f, random_below(f->random, 4) ? OP_ZEXT : OP_SEXT, width, term);
}

/* Many rewrites need the same term twice. */
static const Term *recent(Formula *f, unsigned width)
{
    for (unsigned i = f->terms->len; i-- > 0;) {
        const Term *term = f->terms->pdata[i];
        if (term->value.width == width && term->value.node && random_below(f->random, 3) == 0)
            return term;
    }
    return leaf(f, width);
}

/* A constant is often near a value that the first operand takes, so that comparisons go both ways. */
static const Term *second_operand(Formula *f, const Term *first, unsigned depth)
{
    unsigned width = first->value.width;
    switch (random_below(f->random, 6)) {
    case 0:
        return random_constant(f, width);
    case 1:
        return term_constant(f, PICK(f->random, first->expected), width);
    case 2:
        return recent(f, width);
    default:
        return term_random(f, width, depth);
    }
}

static const Term *either_way(Formula *f, enum op op, const Term *a, unsigned depth)
{
    const Term *b = second_operand(f, a, depth);
    return random_below(f->random, 3) ? term_binary(f, op, a, b) : term_binary(f, op, b, a);
}

static const Term *arithmetic(Formula *f, unsigned width, unsigned depth)
{
    static const enum op usual[] = {OP_ADD, OP_SUB, OP_MUL, OP_AND, OP_OR, OP_XOR};
    static const enum op rare[] = {OP_UMULH, OP_SMULH, OP_UDIV, OP_SDIV, OP_UREM, OP_SREM};
    enum op op = random_below(f->random, 8) ? PICK(f->random, usual) : PICK(f->random, rare);
    return either_way(f, op, term_random(f, width, depth), depth);
}

static const Term *unary(Formula *f, unsigned width, unsigned depth)
{
    static const enum op ops[] = {OP_NOT, OP_NOT, OP_NOT, OP_CLZ, OP_CTZ, OP_POPCOUNT};
    enum op op = PICK(f->random, ops);
    return term_unary(f, op, width, term_random(f, width, depth));
}

static const Term *shifted(Formula *f, unsigned width, unsigned depth)
{
    enum op op = OP_SHL + random_below(f->random, 3);
    const Term *a = term_random(f, width, depth);
    if (random_below(f->random, 5))
        return shift(f, op, a, random_below(f->random, width + 2));
    return term_binary(f, op, a, term_random(f, random_width(f), depth));
}

static const Term *resized(Formula *f, unsigned width, unsigned depth)
{
    unsigned from = random_width(f);
    const Term *a = term_random(f, from, depth);
    if (from < width)
        return term_unary(f, random_below(f->random, 3) ? OP_ZEXT : OP_SEXT, width, a);
    return extract(f, a, g_rand_boolean(f->random) ? 0 : random_below(f->random, from - width + 1), width);
}

static const Term *choice(Formula *f, unsigned width, unsigned depth)
{
    const Term *condition = term_random(f, 1, depth);
    const Term *then = g_rand_boolean(f->random) ? random_constant(f, width) : term_random(f, width, depth);
    const Term *otherwise = random_below(f->random, 4) ? second_operand(f, then, depth) : choice(f, width, 0);
    return term_make(f, OP_ITE, width, condition, then, otherwise);
}

static const Term *comparison(Formula *f, unsigned width, unsigned depth)
{
    static const enum op ops[] = {OP_EQ, OP_EQ, OP_ULT, OP_SLT};
    enum op op = PICK(f->random, ops);
    const Term *truth = either_way(f, op, term_random(f, random_width(f), depth), depth);
    return term_unary(f, g_rand_boolean(f->random) ? OP_ZEXT : OP_SEXT, width, truth);
}

/* Two values side by side, often the neighbouring parts of one. */
static const Term *joined(Formula *f, unsigned width, unsigned depth)
{
    if (width == 1)
        return comparison(f, width, depth);
    unsigned low = 1 + random_below(f->random, width - 1);
    const Term *whole = term_random(f, 64, depth), *part = extract(f, whole, random_below(f->random, 2), low);
    if (g_rand_boolean(f->random))
        return concat(f, extract(f, whole, low, width - low), part);
    const Term *high = term_random(f, width - low, depth);
    if (g_rand_boolean(f->random))
        return concat(f, high, part);
    high = shift(f, OP_SHL, term_unary(f, OP_ZEXT, width, high), low + random_below(f->random, 3) - 1);
    return term_binary(f, OP_OR, high, term_unary(f, OP_ZEXT, width, part));
}

static const Term *rotate(Formula *f, const Term *a, unsigned left, unsigned right)
{
    const Term *high = shift(f, OP_SHL, a, left);
    return term_binary(f, OP_OR, high, shift(f, OP_LSHR, a, right));
}

/* Now and then the counts do not add up. */
static const Term *rotated(Formula *f, unsigned width, unsigned depth)
{
    const Term *a = term_random(f, width, depth);
    unsigned left = random_below(f->random, width);
    return rotate(f, a, left, width - left - (random_below(f->random, 4) == 0));
}

static uint64_t inverse_of(uint64_t odd)
{
    uint64_t inverse = odd;
    while (inverse * odd != 1)
        inverse *= 2 - odd * inverse;
    return inverse;
}

/* x % d == r as compilers write it, and near misses. */
static const Term *divisibility(Formula *f, unsigned width, unsigned depth)
{
    unsigned wide = g_rand_boolean(f->random) ? 32 : 64, zeros = random_below(f->random, 3);
    uint64_t odd = 3 + 2 * random_below(f->random, g_rand_boolean(f->random) ? 3 : 50000), divisor = odd << zeros;
    const Term *x = term_random(f, wide, depth);
    x = term_with_constant(f, OP_SUB, x, g_rand_boolean(f->random) ? 0 : PICK(f->random, x->expected) % divisor);
    x = term_with_constant(f, OP_MUL, x, inverse_of(odd));
    if (zeros)
        x = rotate(f, x, wide - zeros, zeros);
    const Term *bound = term_constant(f, width_mask(wide) / divisor + random_below(f->random, 4) - 1, wide);
    bool below = g_rand_boolean(f->random);
    return term_unary(f, OP_ZEXT, width, term_binary(f, OP_ULT, below ? x : bound, below ? bound : x));
}

static const Term *checksum(Formula *f, unsigned width, unsigned depth)
{
    if (width != 32 && width != 64)
        return arithmetic(f, width, depth);
    const Term *a = term_random(f, width, depth);
    if (width == 64)
        return either_way(f, g_rand_boolean(f->random) ? OP_CLMUL_LOW : OP_CLMUL_HIGH, a, depth);
    return term_make(f, OP_CRC32C, 32, term_random(f, 8u << random_below(f->random, 4), depth), a, NULL);
}

/* One of two comparisons of the same floats fails and the other holds, as after ucomisd. */
static const Term *float_order(Formula *f, const Term *a, const Term *b)
{
    const Term *tests[2];
    for (unsigned i = 0; i < 2; i++) {
        bool swapped = g_rand_boolean(f->random);
        tests[i] = term_binary(f, g_rand_boolean(f->random) ? OP_FLT : OP_FEQ, swapped ? b : a, swapped ? a : b);
    }
    return term_binary(f, OP_AND, term_unary(f, OP_NOT, 1, tests[0]), tests[1]);
}

static const Term *floating(Formula *f, unsigned width, unsigned depth)
{
    if (!f->floats)
        return arithmetic(f, width, depth);
    bool fits = width == 32 || width == 64;
    const Term *a = term_random(f, fits ? width : 32, depth), *b = second_operand(f, a, depth);
    switch (fits ? random_below(f->random, 7) : 0) {
    case 0:
        return term_unary(f, OP_ZEXT, width, float_order(f, a, b));
    case 1:
        return term_unary(f, g_rand_boolean(f->random) ? OP_FSQRT : OP_FROM_INT, width, a);
    case 2:
        return term_unary(f, OP_FRESIZE, width, term_unary(f, OP_FRESIZE, 96 - width, a));
    case 3:
        b = term_constant(f, random_below(f->random, 4), 32);
        return term_binary(f, g_rand_boolean(f->random) ? OP_FROUND : OP_TO_INT, a, b);
    case 4:
        return term_make(f, OP_FMA, width, a, b, recent(f, width));
    default:
        return term_binary(f, OP_FADD + random_below(f->random, 4), a, b);
    }
}

const Term *term_random(Formula *f, unsigned width, unsigned depth)
{
    static const Term *(*const shapes[])(Formula *, unsigned, unsigned) = {
        arithmetic, arithmetic, arithmetic,   arithmetic, arithmetic, arithmetic, unary,
        shifted,    shifted,    resized,      resized,    resized,    choice,     choice,
        comparison, joined,     divisibility, rotated,    checksum,   floating,
    };
    if (depth == 0)
        return random_below(f->random, 4) ? leaf(f, width) : recent(f, width);
    if (width == 1 && g_rand_boolean(f->random))
        return comparison(f, width, depth - 1);
    return PICK(f->random, shapes)(f, width, depth - 1);
}
