/* The expressions for libVEX's helpers against the helpers themselves. */
#include <inttypes.h>
#include <string.h>

#include "engine/arch/amd64.h"
#include "formula.h"

/* libVEX exports these but installs no header for them. */
uint64_t amd64g_calculate_condition(uint64_t code, uint64_t operation, uint64_t a, uint64_t b, uint64_t old);
uint64_t amd64g_calculate_rflags_c(uint64_t operation, uint64_t a, uint64_t b, uint64_t old);
uint64_t amd64g_calculate_rflags_all(uint64_t operation, uint64_t a, uint64_t b, uint64_t old);
uint64_t amd64g_calculate_pclmul(uint64_t a, uint64_t b, uint64_t high);
uint64_t amd64g_calc_crc32b(uint64_t state, uint64_t data);
uint64_t amd64g_calc_crc32w(uint64_t state, uint64_t data);
uint64_t amd64g_calc_crc32l(uint64_t state, uint64_t data);
uint64_t amd64g_calc_crc32q(uint64_t state, uint64_t data);

enum { COPY = 0, ADCX_32 = 61, CONDITIONS = 16, STATUS_FLAGS = 0x8D5, OPERANDS = 3 };

static Value call(Graph *g, const char *name, const Value *arguments)
{
    Value result = amd64_helper(g, amd64_find_helper(name), arguments);
    g_assert_cmpuint(result.width, ==, 64);
    return result;
}

static Value operand(Graph *g, const uint64_t *operands, unsigned index)
{
    return input_number(g, (const uint8_t *)operands, 8 * index, 64);
}

/* Flags turn on equal operands, and on sums that just wrap around, at the operation's width. */
static void random_operands(GRand *random, uint64_t operands[OPERANDS])
{
    unsigned width = 8u << random_below(random, 4);
    uint64_t a = random_number(random, width);
    const uint64_t partners[] = {a, ~a, 0 - a, a + 1, random_number(random, width), random_number(random, width)};
    operands[0] = a;
    operands[1] = partners[random_below(random, G_N_ELEMENTS(partners))] & width_mask(width);
    operands[2] = g_rand_int(random) & STATUS_FLAGS;
}

typedef struct {
    StepId conditions[CONDITIONS], carry, all;
} FlagSteps;

static FlagSteps add_flags(Slice *slice, const Value *results)
{
    FlagSteps steps = {.carry = slice_add(slice, results[CONDITIONS]),
                       .all = slice_add(slice, results[CONDITIONS + 1])};
    for (unsigned code = 0; code < CONDITIONS; code++)
        steps.conditions[code] = slice_add(slice, results[code]);
    return steps;
}

/* Each condition, then the carry, then all flags. */
static void build_flags(Graph *g, unsigned operation, const Value *operands, Value *results)
{
    Value arguments[] = {{0}, constant(operation, 64), operands[0], operands[1], operands[2]};
    for (unsigned code = 0; code < CONDITIONS; code++) {
        arguments[0] = constant(code, 64);
        results[code] = call(g, "amd64g_calculate_condition", arguments);
    }
    results[CONDITIONS] = call(g, "amd64g_calculate_rflags_c", arguments + 1);
    results[CONDITIONS + 1] = call(g, "amd64g_calculate_rflags_all", arguments + 1);
}

static void assert_flags(const uint64_t *values, const FlagSteps *steps, unsigned operation, const uint64_t *x)
{
    bool same = values[steps->carry] == amd64g_calculate_rflags_c(operation, x[0], x[1], x[2]) &&
                values[steps->all] == amd64g_calculate_rflags_all(operation, x[0], x[1], x[2]);
    for (unsigned code = 0; code < CONDITIONS; code++)
        same &= values[steps->conditions[code]] == amd64g_calculate_condition(code, operation, x[0], x[1], x[2]);
    if (!same)
        g_error("operation %u on %#" PRIx64 " and %#" PRIx64 " after flags %#" PRIx64 " differs", operation, x[0], x[1],
                x[2]);
}

/* Bit i of `symbolic` tells whether operand i comes from the input. */
static void check_operation(GRand *random, unsigned operation, unsigned symbolic)
{
    g_autoptr(Graph) g = graph_new();
    uint64_t traced[OPERANDS], other[OPERANDS];
    Value operands[OPERANDS], results[CONDITIONS + 2];
    random_operands(random, traced);
    for (unsigned i = 0; i < OPERANDS; i++)
        operands[i] = symbolic >> i & 1 ? operand(g, traced, i) : constant(traced[i], 64);
    build_flags(g, operation, operands, results);
    g_autoptr(GArray) offsets = offsets_below(sizeof traced);
    g_autoptr(Slice) slice = slice_new(g, offsets);
    FlagSteps steps = add_flags(slice, results);
    assert_flags(slice_values(slice), &steps, operation, traced);
    for (unsigned sample = 0; sample < 100; sample++) {
        random_operands(random, other);
        for (unsigned i = 0; i < OPERANDS; i++)
            other[i] = symbolic >> i & 1 ? other[i] : traced[i];
        assert_flags(slice_run(slice, (uint8_t *)other), &steps, operation, other);
    }
}

static void test_flags_of_every_operation(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (unsigned operation = COPY; operation < ADCX_32; operation++) {
        for (unsigned round = 0; round < rounds(21); round++)
            check_operation(random, operation, 1 + round % 7);
    }
}

static void test_flags_of_a_float_comparison(void)
{
    enum { UNORDERED = 0x45, GREATER = 0, EQUAL = 0x40, LESS = 1 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Graph) g = graph_new();
    uint64_t floats[2] = {0};
    Value a = operand(g, floats, 0), b = operand(g, floats, 1), results[CONDITIONS + 2];
    Value flags = expr_ite(g, expr_binary(g, OP_FLT, b, a), constant(GREATER, 64), constant(UNORDERED, 64));
    flags = expr_ite(g, expr_binary(g, OP_FEQ, a, b), constant(EQUAL, 64), flags);
    flags = expr_ite(g, expr_binary(g, OP_FLT, a, b), constant(LESS, 64), flags);
    build_flags(g, COPY, (Value[]){flags, constant(0, 64), constant(0, 64)}, results);
    g_autoptr(GArray) offsets = offsets_below(sizeof floats);
    g_autoptr(Slice) slice = slice_new(g, offsets);
    FlagSteps steps = add_flags(slice, results);
    for (unsigned sample = 0; sample < 2000; sample++) {
        floats[0] = random_number(random, 64);
        floats[1] = sample % 4 ? random_number(random, 64) : floats[0];
        double x = as_float(floats[0], 64), y = as_float(floats[1], 64);
        uint64_t expected = x < y ? LESS : x == y ? EQUAL : x > y ? GREATER : UNORDERED;
        assert_flags(slice_run(slice, (uint8_t *)floats), &steps, COPY, (uint64_t[]){expected, 0, 0});
    }
}

static void test_checksum_instructions(void)
{
    static const struct {
        const char *name;
        uint64_t (*function)(uint64_t state, uint64_t data);
    } crcs[] = {{"amd64g_calc_crc32b", amd64g_calc_crc32b},
                {"amd64g_calc_crc32w", amd64g_calc_crc32w},
                {"amd64g_calc_crc32l", amd64g_calc_crc32l},
                {"amd64g_calc_crc32q", amd64g_calc_crc32q}};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (unsigned sample = 0; sample < 400; sample++) {
        g_autoptr(Graph) g = graph_new();
        uint64_t x[2] = {random_number(random, 64), random_number(random, 64)}, high = sample % 2;
        Value arguments[] = {operand(g, x, 0), operand(g, x, 1), constant(high, 64)};
        g_assert_cmphex(call(g, "amd64g_calculate_pclmul", arguments).bits, ==,
                        amd64g_calculate_pclmul(x[0], x[1], high));
        g_assert_cmphex(call(g, crcs[sample % 4].name, arguments).bits, ==,
                        crcs[sample % 4].function(x[0] & UINT32_MAX, x[1]));
    }
}

static void test_the_rest_stay_concrete(void)
{
    g_autoptr(Graph) g = graph_new();
    Value number = operand(g, (uint64_t[]){1}, 0), arguments[] = {constant(ADCX_32, 64), number, number, number};
    g_assert_cmpuint(amd64_helper(g, amd64_find_helper("amd64g_calculate_rflags_c"), arguments).width, ==, 0);
    g_assert_cmpuint(amd64_helper(g, amd64_find_helper("amd64g_calculate_pext"), arguments).width, ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/amd64/flags/every-operation", test_flags_of_every_operation);
    g_test_add_func("/amd64/flags/float-comparison", test_flags_of_a_float_comparison);
    g_test_add_func("/amd64/checksums", test_checksum_instructions);
    g_test_add_func("/amd64/others-stay-concrete", test_the_rest_stay_concrete);
    return g_test_run();
}
