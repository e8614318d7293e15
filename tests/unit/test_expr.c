/* Properties of the expression graph, on random expressions. */
#include <inttypes.h>
#include <string.h>

#include "engine/expr/literal.h"
#include "engine/expr/value_range.h"
#include "formula.h"

enum { INPUT_BYTES = 8 };

static Formula *random_formula(uint32_t seed)
{
    Formula *f = formula_new(seed, INPUT_BYTES);
    f->floats = true;
    for (unsigned width = 8; width <= 64; width *= 2)
        term_random(f, width, 1 + seed % 4);
    term_random(f, 1, 1 + seed % 5);
    return f;
}

static const Term *term_at(const Formula *f, unsigned index)
{
    return f->terms->pdata[index];
}

static void test_simplifying_keeps_the_meaning(void)
{
    bool seen[OP_ITE + 1] = {
        [OP_LENGTH] = true, [OP_OPAQUE] = true, [OP_TABLE] = true, [OP_PINNED] = true, [OP_FCALL] = true};
    for (uint32_t seed = 0; seed < rounds(4000); seed++) {
        g_autoptr(Formula) f = random_formula(seed);
        g_autoptr(Slice) slice = slice_new(f->graph, f->offsets);
        g_autofree StepId *steps = g_new(StepId, f->terms->len);
        for (unsigned i = 0; i < f->terms->len; i++) {
            g_assert_cmphex(term_at(f, i)->value.bits, ==, term_at(f, i)->expected[0]);
            steps[i] = slice_add(slice, term_at(f, i)->value);
            seen[value_op(f->graph, term_at(f, i)->value)] = true;
        }
        for (unsigned sample = 0; sample < FORMULA_SAMPLES; sample++) {
            const uint64_t *values = slice_run(slice, f->inputs[sample]);
            for (unsigned i = 0; i < f->terms->len; i++) {
                if (values[steps[i]] != term_at(f, i)->expected[sample])
                    g_error("seed %u, term %u, sample %u: %#" PRIx64 " should be %#" PRIx64, seed, i, sample,
                            values[steps[i]], term_at(f, i)->expected[sample]);
            }
        }
    }
    for (unsigned op = 0; op <= OP_ITE; op++) {
        if (!seen[op])
            g_error("no formula has operation %u", op);
    }
}

/* Random inputs almost never meet the multiples at the top of the range, where the two bounds differ. */
static void test_remainder_tests_hold_at_the_ends(void)
{
    static const uint32_t divisors[][3] = {/* divisor, inverse of its odd part, its zeros */
                                           {3, 0xAAAAAAAB, 0},
                                           {10, 0xCCCCCCCD, 1},
                                           {28, 0xB6DB6DB7, 2},
                                           {97, 0x5F02A3A1, 0}};
    const uint8_t traced[4] = {1};
    g_autoptr(GArray) offsets = offsets_below(4);
    for (size_t i = 0; i < G_N_ELEMENTS(divisors); i++) {
        uint32_t divisor = divisors[i][0], inverse = divisors[i][1], zeros = divisors[i][2];
        for (uint32_t remainder = 0; remainder < divisor; remainder++) {
            g_autoptr(Graph) g = graph_new();
            Value x = expr_with_constant(g, OP_SUB, input_number(g, traced, 0, 32), remainder);
            x = expr_with_constant(g, OP_MUL, x, inverse);
            x = expr_binary(g, OP_OR, expr_with_constant(g, OP_LSHR, x, zeros),
                            expr_with_constant(g, OP_SHL, x, 32 - zeros));
            Value test = expr_with_constant(g, OP_ULT, x, (UINT32_MAX - remainder) / divisor + 1);
            g_assert_cmpint(value_op(g, test), !=, OP_ULT);
            g_autoptr(Slice) slice = slice_new(g, offsets);
            StepId holds = slice_add(slice, test);
            for (uint32_t number = 0 - 2 * divisor; number != 2 * divisor; number++)
                g_assert_cmpuint(slice_run(slice, (uint8_t *)&number)[holds], ==, number % divisor == remainder);
        }
    }
}

static void test_slice_holds_the_other_bytes(void)
{
    for (uint32_t seed = 0; seed < rounds(500); seed++) {
        g_autoptr(Formula) f = random_formula(seed);
        g_autoptr(GArray) free = offsets_new();
        uint8_t input[INPUT_BYTES];
        for (uint32_t offset = 0; offset < INPUT_BYTES; offset++) {
            bool is_free = offset == seed % INPUT_BYTES || random_below(f->random, 3) == 0;
            input[offset] = f->inputs[is_free][offset];
            if (is_free)
                g_array_append_val(free, offset);
        }
        Value value = term_random(f, 32, 4)->value;
        g_autoptr(Slice) all = slice_new(f->graph, f->offsets), some = slice_new(f->graph, free);
        StepId in_all = slice_add(all, value);
        for (unsigned i = 0; i < f->terms->len; i += 7)
            slice_add(some, term_at(f, i)->value);
        StepId in_some = slice_add(some, value);
        g_assert_cmphex(slice_values(some)[in_some], ==, value.bits);

        g_autoptr(GArray) needed = slice_steps_for(some, &in_some, 1);
        for (unsigned i = 0; i < free->len; i++)
            slice_values(some)[i] = input[offsets_at(free, i)];
        slice_evaluate(some, needed);
        g_assert_cmphex(slice_values(some)[in_some], ==, slice_run(all, input)[in_all]);
    }
}

static void test_slice_of_tables_pins_and_length(void)
{
    g_autoptr(Graph) g = graph_new();
    Table *table = table_new(10, 3, 4, 2);
    memcpy(table->bytes, "\x01\x10..\x02\x20..\x03\x30", table_size(table));
    Value index = graph_input(g, 0, 11), number = constant((unsigned)graph_add_table(g, table), 32);
    Value entry = graph_add(g, OP_TABLE, 16, index, number, (Value){0});
    Value address = expr_zext(g, graph_input(g, 1, 7), 64);
    Value pinned = graph_add(g, OP_PINNED, 16, entry, address, (Value){0});
    Value sum = expr_binary(g, OP_ADD, expr_zext(g, pinned, 64), graph_length(g, 2));
    g_assert_cmphex(sum.bits, ==, 0x2004);

    g_autoptr(GArray) read = offsets_read_by(g, &sum.node, 1, 0);
    g_assert_true(read->len == 1 && offsets_at(read, 0) == 0);

    g_autoptr(GArray) free = g_array_append_vals(offsets_below(2), &(uint32_t){SLICE_LENGTH}, 1);
    g_autoptr(Slice) slice = slice_new(g, free);
    StepId step = slice_add(slice, sum);
    g_assert_true(slice->pins->len == 1 && g_array_index(slice->pins, NodeId, 0) == address.node);
    for (unsigned byte = 9; byte <= 13; byte++) {
        slice_values(slice)[0] = byte;
        slice_values(slice)[2] = 0x50000;
        slice_evaluate(slice, slice->computed);
        g_assert_cmpint(slice->outside_table, ==, byte == 9 || byte == 13);
        g_assert_cmphex(slice_values(slice)[step], ==, 0x50000 + (slice->outside_table ? 0 : 0x1001 * (byte - 9)));
    }
}

static void test_deep_graph(void)
{
    g_autoptr(Graph) g = graph_new();
    Value hash = graph_input(g, 0, 0);
    uint8_t expected = 5;
    for (unsigned i = 0; i < 100000; i++) {
        hash = expr_binary(g, OP_XOR, expr_with_constant(g, OP_MUL, hash, 3), graph_input(g, 1, 0));
        expected = (uint8_t)(expected * 3 ^ 77);
    }
    uint32_t count = g->count;
    g_assert_cmpuint(expr_with_constant(g, OP_MUL, graph_input(g, 0, 0), 3).node, <, 8);
    g_assert_cmpuint(g->count, ==, count);
    g_autoptr(GArray) offsets = offsets_read_by(g, &hash.node, 1, 0);
    g_autoptr(Slice) slice = slice_new(g, offsets);
    StepId step = slice_add(slice, hash);
    g_assert_cmpuint(slice_run(slice, (uint8_t[]){5, 77})[step], ==, expected);
}

static void assert_in_range(const Formula *f, uint32_t seed, const Term *term, unsigned sample)
{
    Range range = range_of(f->graph, term->value);
    if (((term->expected[sample] - range.lowest) & width_mask(term->value.width)) > range.span)
        g_error("seed %u: %#" PRIx64 " is not within %#" PRIx64 " of %#" PRIx64, seed, term->expected[sample],
                range.span, range.lowest);
}

static void test_ranges_hold(void)
{
    for (uint32_t seed = 0; seed < rounds(600); seed++) {
        g_autoptr(Formula) f = random_formula(seed);
        const Term *some = term_at(f, random_below(f->random, f->terms->len));
        const Term *limit = term_constant(f, some->expected[1], some->value.width);
        const Term *test = seed % 2 ? term_binary(f, OP_ULT, some, limit) : term_binary(f, OP_ULT, limit, some);
        range_assume(f->graph, expr_as_observed(f->graph, test->value));
        for (unsigned sample = 0; sample < FORMULA_SAMPLES; sample++) {
            for (unsigned i = 0; test->expected[sample] == test->expected[0] && i < f->terms->len; i++)
                assert_in_range(f, seed, term_at(f, i), sample);
        }
    }
}

static void assert_range(const Graph *g, Value value, uint64_t lowest, uint64_t span)
{
    g_assert_cmphex(range_of(g, value).lowest, ==, lowest);
    g_assert_cmphex(range_of(g, value).span, ==, span);
}

static void test_a_product_below_the_largest_value_is_no_remainder(void)
{
    g_autoptr(Graph) g = graph_new();
    Value product = expr_with_constant(g, OP_MUL, input_number(g, (uint8_t[8]){3}, 0, 64), 0xAAAAAAAAAAAAAAAB);
    g_assert_cmpint(value_op(g, expr_with_constant(g, OP_ULT, product, UINT64_MAX)), ==, OP_ULT);
}

static void test_opposite_moves_forget_the_old_value(void)
{
    g_autoptr(Graph) g = graph_new();
    Value holds = expr_with_constant(g, OP_ULT, graph_input(g, 0, 3), 9), old = expr_zext(g, graph_input(g, 1, 7), 32);
    Value moved = expr_ite(g, expr_not(g, holds), constant(0, 32), expr_ite(g, holds, constant(1, 32), old));
    g_assert_true(value_same(expr_with_constant(g, OP_EQ, moved, 1), holds));
}

static void test_a_status_code_stands_for_its_flag(void)
{
    g_autoptr(Graph) g = graph_new();
    Value equal = expr_binary(g, OP_EQ, graph_input(g, 0, 1), graph_input(g, 1, 2));
    Value borrow = expr_binary(g, OP_SUB, constant(0, 32), expr_zext(g, equal, 32));
    Value status = expr_with_constant(g, OP_ADD, expr_with_constant(g, OP_AND, borrow, (uint64_t)-8), 9);
    g_assert_true(value_same(expr_with_constant(g, OP_EQ, status, 1), equal));
    g_assert_true(value_same(expr_with_constant(g, OP_EQ, status, 9), expr_not(g, equal)));
    g_assert_true(value_same(expr_with_constant(g, OP_SLT, status, 5), equal));
    g_assert_true(value_same(expr_with_constant(g, OP_EQ, status, 6), constant(0, 1)));
}

static void test_swapped_bytes_are_plain(void)
{
    g_autoptr(Graph) g = graph_new();
    Value word = input_number(g, (uint8_t[]){1, 2, 3, 4}, 0, 32), swapped = expr_with_constant(g, OP_LSHR, word, 24);
    const Value parts[] = {expr_with_constant(g, OP_AND, expr_with_constant(g, OP_LSHR, word, 8), 0xFF00),
                           expr_with_constant(g, OP_AND, expr_with_constant(g, OP_SHL, word, 8), 0xFF0000),
                           expr_with_constant(g, OP_SHL, word, 24)};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        swapped = expr_binary(g, OP_OR, parts[i], swapped);
    g_assert_cmphex(swapped.bits, ==, 0x01020304);
    g_assert_true(value_same(expr_extract(g, swapped, 16, 8), graph_input(g, 1, 2)));
    Value sum = expr_binary(g, OP_ADD, expr_with_constant(g, OP_MUL, expr_zext(g, graph_input(g, 0, 1), 32), 256),
                            expr_zext(g, graph_input(g, 1, 2), 32));
    g_assert_true(value_same(expr_extract(g, sum, 8, 8), graph_input(g, 0, 1)));
}

static void test_what_is_left_of_the_input_is_not_plain(void)
{
    g_autoptr(Graph) g = graph_new();
    Value size = expr_zext(g, graph_input(g, 0, 3), 64);
    g_assert_true(is_plain_input(g, size));
    g_assert_false(is_plain_input(g, expr_binary(g, OP_SUB, graph_length(g, 8), size)));
}

static void test_ranges_of_indexes_are_tight(void)
{
    g_autoptr(Graph) g = graph_new();
    Value byte = graph_input(g, 0, 3), word = input_number(g, (uint8_t[]){3, 0, 0, 0}, 0, 32);
    Value scaled = expr_with_constant(g, OP_SHL, expr_zext(g, byte, 64), 2);
    assert_range(g, expr_with_constant(g, OP_ADD, scaled, 0x4000), 0x4000, 1020);
    assert_range(g, expr_sext(g, byte, 64), (uint64_t)-128, 255);
    assert_range(g, expr_with_constant(g, OP_AND, word, 63), 0, 63);
    assert_range(g, expr_with_constant(g, OP_LSHR, word, 24), 0, 255);
    assert_range(g, expr_with_constant(g, OP_UREM, word, 7), 0, 6);
    assert_range(g, word, 0, UINT32_MAX);
    range_assume(g, expr_with_constant(g, OP_ULT, word, 100));
    assert_range(g, word, 0, 99);
    range_assume(g, expr_not(g, expr_binary(g, OP_ULT, constant(9, 32), word)));
    assert_range(g, word, 0, 9);
    range_assume(g, expr_with_constant(g, OP_ULT, word, 5000));
    assert_range(g, word, 0, 9);

    /* A switch from 3 to 12 is checked in 32 bits, and its table is indexed in 64. */
    Value checked = expr_with_constant(g, OP_ADD, expr_zext(g, byte, 32), (uint32_t)-3);
    range_assume(g, expr_with_constant(g, OP_ULT, checked, 10));
    assert_range(g, expr_with_constant(g, OP_SUB, expr_zext(g, byte, 64), 3), 0, 9);
}

static void assert_literals_say_the_same(const Formula *f, uint32_t seed, const Term *condition)
{
    g_autoptr(GArray) literals = literals_of(f->graph, condition->value);
    g_autoptr(Slice) slice = slice_new(f->graph, f->offsets);
    g_autofree StepId *sides = g_new(StepId, 2 * literals->len);
    for (size_t i = 0; i < literals->len; i++) {
        const Literal *literal = &g_array_index(literals, Literal, i);
        g_assert_cmpuint(literal->left.width, ==, literal->right.width);
        g_assert_true(literal_is_equation(literal) || !literal->right.node);
        sides[2 * i] = slice_add(slice, literal->left);
        sides[2 * i + 1] = slice_add(slice, literal->right);
    }
    for (unsigned sample = 0; sample < FORMULA_SAMPLES; sample++) {
        const uint64_t *values = slice_run(slice, f->inputs[sample]);
        bool all = true;
        for (size_t i = 0; i < literals->len; i++)
            all &= values[sides[2 * i]] == values[sides[2 * i + 1]];
        if (all != condition->expected[sample])
            g_error("seed %u, sample %u: the literals say %d", seed, sample, all);
    }
}

static void test_literals_are_their_condition(void)
{
    for (uint32_t seed = 0; seed < rounds(3000); seed++) {
        g_autoptr(Formula) f = formula_new(seed, INPUT_BYTES);
        const Term *term = term_random(f, seed % 2 ? 1 : 8u << seed / 2 % 4, 1 + seed % 3);
        const uint64_t wanted[] = {0, UINT64_MAX, term->expected[1]};
        for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++)
            assert_literals_say_the_same(f, seed, term_with_constant(f, OP_EQ, term, wanted[i]));
    }
}

static void test_difficulty(void)
{
    g_autoptr(Graph) g = graph_new();
    const uint8_t input[8] = {0};
    Value stored = input_number(g, input, 0, 32), hash = input_number(g, input, 4, 32);
    Value magic = expr_with_constant(g, OP_EQ, stored, 0x12345678);
    g_assert_cmpint(literals_difficulty(g, magic), ==, DIFFICULTY_STORED);
    g_assert_cmpint(literals_difficulty(g, expr_not(g, magic)), ==, DIFFICULTY_TRIVIAL);
    g_assert_cmpuint(literals_equated_bits(g, magic), ==, 32);
    g_assert_cmpuint(literals_equated_bits(g, expr_not(g, magic)), ==, 0);
    for (unsigned round = 1; round <= 200; round++) {
        hash = expr_binary(g, OP_ADD, expr_binary(g, OP_MUL, hash, hash), stored);
        if (round == 10)
            g_assert_cmpint(literals_difficulty(g, expr_with_constant(g, OP_EQ, hash, 1)), ==, DIFFICULTY_ORDINARY);
    }
    g_assert_cmpint(literals_difficulty(g, expr_with_constant(g, OP_EQ, hash, 1)), ==, DIFFICULTY_DEEP);
    g_assert_cmpint(literals_difficulty(g, expr_binary(g, OP_EQ, hash, stored)), ==, DIFFICULTY_STORED);
}

static GArray *offsets_of_mask(uint64_t mask)
{
    GArray *offsets = offsets_new();
    for (uint32_t offset = 64; offset-- > 0;) {
        if (mask >> offset & 1)
            g_array_append_vals(offsets, (uint32_t[]){offset, offset}, 2);
    }
    offsets_normalise(offsets);
    return offsets;
}

static void assert_offsets(const GArray *offsets, uint64_t mask)
{
    g_assert_cmpuint(offsets->len, ==, __builtin_popcountll(mask));
    for (uint32_t offset = 0; offset < 64; offset++) {
        g_assert_cmpint(offsets_contain(offsets, offset), ==, mask >> offset & 1);
        g_assert_cmpuint(offsets_lower_bound(offsets, offset), ==, __builtin_popcountll(mask & width_mask(offset)));
        g_assert_cmpint(offsets_touch(offsets, &(Node){.first = offset, .last = offset + 3}), ==,
                        (mask >> offset & 15) != 0);
    }
}

static void test_offsets_are_sets(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (unsigned i = 0; i < rounds(300); i++) {
        uint64_t a = random_number(random, 64), b = random_number(random, 64), c = random_number(random, 64);
        g_autoptr(GArray) set = offsets_of_mask(a), more = offsets_of_mask(b), unwanted = offsets_of_mask(c);
        assert_offsets(set, a);
        offsets_add(set, more);
        assert_offsets(set, a | b);
        offsets_remove(set, unwanted);
        assert_offsets(set, (a | b) & ~c);
    }
}

static void test_only_the_offsets_read_matter(void)
{
    for (uint32_t seed = 0; seed < rounds(1000); seed++) {
        g_autoptr(Formula) f = formula_new(seed, FORMULA_MAX_BYTES);
        const Term *term = term_random(f, 16, 1 + seed % 3);
        g_autoptr(GArray) read = offsets_read_by(f->graph, &term->value.node, 1, 0);
        g_autoptr(Slice) slice = slice_new(f->graph, read);
        StepId step = slice_add(slice, term->value);
        for (unsigned sample = 0; sample < FORMULA_SAMPLES; sample++)
            g_assert_cmphex(slice_run(slice, f->inputs[sample])[step], ==, term->expected[sample]);

        g_autoptr(GArray) bounds = offsets_read_by(f->graph, &term->value.node, 1, 1);
        g_assert_cmpuint(bounds->len, ==, read->len ? offsets_at(read, read->len - 1) - offsets_at(read, 0) + 1 : 0);
        offsets_remove(read, bounds);
        g_assert_cmpuint(read->len, ==, 0);
    }
}

/* Enough users of one node, and enough leaves, to pass from the lists to the table and to grow it. */
static void test_equal_expressions_share_a_node(void)
{
    enum { COUNT = 3000 };
    g_autoptr(Graph) graph = graph_new();
    NodeId first[COUNT];
    for (unsigned round = 0, nodes = 0; round < 2; round++, nodes = graph->count) {
        for (unsigned i = 0; i < COUNT; i++) {
            Value byte = expr_zext(graph, graph_input(graph, i, 7), 64), length = graph_length(graph, COUNT);
            Value sum = expr_binary(graph, OP_XOR, byte, expr_with_constant(graph, OP_MUL, length, i + 2));
            g_assert_cmpuint(sum.bits, ==, 7 ^ COUNT * (i + 2));
            if (round)
                g_assert_cmpuint(sum.node, ==, first[i]);
            first[i] = sum.node;
        }
        g_assert_true(round ? graph->count == nodes : graph->count > 4 * COUNT);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/graph/sharing", test_equal_expressions_share_a_node);
    g_test_add_func("/simplify/keeps-the-meaning", test_simplifying_keeps_the_meaning);
    g_test_add_func("/simplify/remainder-tests", test_remainder_tests_hold_at_the_ends);
    g_test_add_func("/slice/holds-the-other-bytes", test_slice_holds_the_other_bytes);
    g_test_add_func("/slice/tables-pins-and-length", test_slice_of_tables_pins_and_length);
    g_test_add_func("/slice/deep-graph", test_deep_graph);
    g_test_add_func("/simplify/largest-bound", test_a_product_below_the_largest_value_is_no_remainder);
    g_test_add_func("/simplify/opposite-moves", test_opposite_moves_forget_the_old_value);
    g_test_add_func("/simplify/status-code", test_a_status_code_stands_for_its_flag);
    g_test_add_func("/simplify/swapped-bytes", test_swapped_bytes_are_plain);
    g_test_add_func("/range/holds", test_ranges_hold);
    g_test_add_func("/range/tight", test_ranges_of_indexes_are_tight);
    g_test_add_func("/literal/equivalent", test_literals_are_their_condition);
    g_test_add_func("/literal/difficulty", test_difficulty);
    g_test_add_func("/literal/length-is-not-plain", test_what_is_left_of_the_input_is_not_plain);
    g_test_add_func("/offsets/sets", test_offsets_are_sets);
    g_test_add_func("/offsets/read", test_only_the_offsets_read_matter);
    return g_test_run();
}
