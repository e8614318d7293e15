/* Conditions and offsets as `aafl explain` shows them. */
#include <string.h>

#include "engine/expr/expr_print.h"
#include "formula.h"

static const uint8_t input[64];

static void assert_text(const Graph *g, Value condition, const char *expected)
{
    g_autofree char *text = expr_text(g, condition);
    g_assert_cmpstr(text, ==, expected);
}

static Value widened_byte(Graph *g, unsigned offset)
{
    return expr_zext(g, input_number(g, input, offset, 8), 32);
}

static void test_machine_code_reads_as_its_source(void)
{
    g_autoptr(Graph) g = graph_new();
    Value word = widened_byte(g, 2);
    for (unsigned i = 1; i < 4; i++)
        word = expr_binary(g, OP_OR, word, expr_with_constant(g, OP_SHL, widened_byte(g, 2 + i), 8 * i));
    Value difference = expr_with_constant(g, OP_SUB, word, 0x20190a17);
    assert_text(g, expr_with_constant(g, OP_EQ, difference, 0), "le32(input[2..5]) == 0x20190a17");

    Value letter = expr_with_constant(g, OP_EQ, widened_byte(g, 0), 'A');
    Value is_short = expr_with_constant(g, OP_ULT, graph_length(g, 4), 12);
    assert_text(g, expr_not(g, letter), "input[0] != 'A'");
    assert_text(g, expr_binary(g, OP_AND, letter, expr_not(g, is_short)), "input[0] == 'A' && length >= 12");
    assert_text(g, expr_with_constant(g, OP_SLT, word, (uint64_t)-5), "le32(input[2..5]) <s -5");
    assert_text(g, expr_with_constant(g, OP_FLT, word, float_bits(47.5, 32)), "le32(input[2..5]) < 47.5");

    Value rotated = expr_binary(g, OP_OR, expr_with_constant(g, OP_SHL, difference, 5),
                                expr_with_constant(g, OP_LSHR, difference, 27));
    assert_text(g, expr_with_constant(g, OP_EQ, rotated, 1), "rotl((le32(input[2..5]) + 0xdfe6f5e9), 5) == 1");

    Value product = expr_with_constant(g, OP_MUL, word, 0xB6DB6DB7);
    assert_text(g, expr_with_constant(g, OP_ULT, product, UINT32_MAX / 7 + 1), "(le32(input[2..5]) % 7) == 0");
}

static void test_fields_ranges_and_strings(void)
{
    g_autoptr(Graph) g = graph_new();
    Value tag = input_number(g, input, 4, 8), text = constant(1, 1);
    for (unsigned i = 5; i < 8; i++)
        tag = expr_concat(g, tag, input_number(g, input, i, 8));
    assert_text(g, expr_with_constant(g, OP_EQ, tag, 0x47524159), "be32(input[4..7]) == 0x47524159 /* \"GRAY\" */");
    assert_text(g, expr_with_constant(g, OP_EQ, tag, UINT32_MAX), "be32(input[4..7]) == 0xffffffff");

    Value digit = expr_with_constant(g, OP_ULT, expr_with_constant(g, OP_SUB, widened_byte(g, 1), '0'), 10);
    assert_text(g, digit, "input[1] >= '0' && input[1] <= '9'");
    assert_text(g, expr_not(g, digit), "(input[1] < '0' || input[1] > '9')");
    assert_text(g, expr_extract(g, input_number(g, input, 1, 8), 3, 1), "((input[1] >> 3) & 1) == 1");

    for (unsigned i = 0; i < 5; i++)
        text = expr_binary(g, OP_AND, text, expr_with_constant(g, OP_EQ, widened_byte(g, 9 + i), "a\"b\n"[i]));
    assert_text(g, text, "input[9..13] == \"a\\\"b\\n\\x00\"");
}

/* Each digit of `offsets` is a byte's offset, and that of `places` its place in the word. */
static void assert_word(const char *offsets, const char *places, enum op op, const char *expected)
{
    g_autoptr(Graph) g = graph_new();
    Value word = constant(0, 32);
    for (size_t i = 0; offsets[i]; i++) {
        Value byte = widened_byte(g, (unsigned)(offsets[i] - '0'));
        word = expr_binary(g, op, expr_with_constant(g, OP_SHL, byte, 8 * (uint64_t)(places[i] - '0')), word);
    }
    g_autofree char *text = expr_text(g, expr_binary(g, OP_ULT, word, input_number(g, input, 20, 32)));
    if (expected)
        g_assert_true(g_str_has_prefix(text, expected));
    else
        g_assert_true(!strstr(text, "24(") && !strstr(text, "32(input[4") && !strstr(text, "32(input[5"));
}

static void test_bytes_make_a_field_in_any_order(void)
{
    assert_word("7654", "3210", OP_OR, "le32(input[4..7]) < ");
    assert_word("5746", "1302", OP_ADD, "le32(input[4..7]) < ");
    assert_word("4657", "3120", OP_XOR, "be32(input[4..7]) < ");
    assert_word("456", "210", OP_OR, "be24(input[4..6]) < ");
    assert_word("7644", "3210", OP_OR, NULL);
    assert_word("7654", "3211", OP_ADD, NULL);
    assert_word("764", "320", OP_OR, NULL);
    assert_word("765", "321", OP_OR, NULL);
}

static Value look_up(Graph *g, Value index, uint64_t first, const char *entries)
{
    Table *table = table_new(first, (uint32_t)strlen(entries), 1, 1);
    memcpy(table->bytes, entries, table->count);
    return graph_add(g, OP_TABLE, 8, index, constant((unsigned)graph_add_table(g, table), 32), (Value){0});
}

static void test_tables_are_read_backwards(void)
{
    g_autoptr(Graph) g = graph_new();
    Value jump = look_up(g, expr_zext(g, expr_with_constant(g, OP_SUB, widened_byte(g, 1), 0x14), 64), 0, "abcdbbeb");
    assert_text(g, expr_with_constant(g, OP_EQ, jump, 'd'), "input[1] == 0x17");
    assert_text(g, expr_with_constant(g, OP_EQ, jump, 'b'), "input[1] in {0x15, 0x18..0x19, 0x1b}");

    Value wide = look_up(g, expr_zext(g, input_number(g, input, 2, 16), 64), 0x100, "abc");
    assert_text(g, expr_with_constant(g, OP_EQ, wide, 'c'), "le16(input[2..3]) == 0x102");
    assert_text(g, expr_binary(g, OP_EQ, wide, input_number(g, input, 8, 8)), "table[le16(input[2..3])] == input[8]");
}

static void test_large_conditions_are_summarised(void)
{
    g_autoptr(Graph) g = graph_new();
    Value hash = constant(1, 32), all = constant(1, 1);
    for (unsigned i = 0; i < 14; i++)
        hash = expr_with_constant(g, OP_MUL, expr_binary(g, OP_XOR, hash, widened_byte(g, i)), 31);
    assert_text(g, expr_binary(g, OP_EQ, hash, input_number(g, input, 14, 32)),
                "f(input[0..13]) == le32(input[14..17])");

    for (unsigned i = 0; i < sizeof input; i++)
        all = expr_binary(g, OP_AND, all, expr_with_constant(g, OP_EQ, widened_byte(g, i ^ 2), 'x'));
    g_autofree char *text = expr_text(g, all);
    g_assert_true(g_str_has_prefix(text, "input[2] == 'x' && input[3] == 'x' && "));
    g_assert_true(g_str_has_suffix(text, "input[8] == 'x' && 53 more"));
}

static void test_any_condition_is_one_short_line(void)
{
    for (uint32_t seed = 0; seed < rounds(2000); seed++) {
        g_autoptr(Formula) f = formula_new(seed, 8);
        f->floats = true;
        Value condition = term_random(f, 1, 1 + seed % 4)->value;
        g_autofree char *text = expr_text(f->graph, condition);
        g_assert_cmpuint(strlen(text), <, 450);
        g_assert_null(strstr(text, "(null)"));
        for (const char *c = text; *c; c++)
            g_assert_true(g_ascii_isprint(*c));
        g_assert_true(!condition.node || strstr(text, "input["));
    }
}

static void test_offsets(void)
{
    g_autoptr(GArray) offsets = g_array_append_vals(offsets_new(), (uint32_t[]){2, 3, 4, 5, 9}, 5);
    g_autofree char *few = offsets_text(offsets);
    g_assert_cmpstr(few, ==, "2-5, 9");
    for (uint32_t offset = 20; offset < 100; offset += 2)
        g_array_append_val(offsets, offset);
    g_autofree char *many = offsets_text(offsets);
    g_assert_cmpstr(many, ==, "2-5, 9, 20, 22, 24, 26, 28, 30, 32, 34, 36, 38, ...");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_set_nonfatal_assertions();
    g_test_add_func("/text/as-in-the-source", test_machine_code_reads_as_its_source);
    g_test_add_func("/text/fields", test_fields_ranges_and_strings);
    g_test_add_func("/text/fields-in-any-order", test_bytes_make_a_field_in_any_order);
    g_test_add_func("/text/tables", test_tables_are_read_backwards);
    g_test_add_func("/text/summarised", test_large_conditions_are_summarised);
    g_test_add_func("/text/one-short-line", test_any_condition_is_one_short_line);
    g_test_add_func("/text/offsets", test_offsets);
    return g_test_run();
}
