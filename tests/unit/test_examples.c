/* The SMT-LIB of templates, as Z3 reads it. */
#include <z3.h>

#include "common/base/text.h"
#include "common/records/template_file.h"
#include "engine/expr/smtlib.h"
#include "formula.h"

static void assert_verdict(Z3_context z, const char *script, const char *expected)
{
    g_autoptr(GString) whole = g_string_new("(push)");
    for (unsigned i = 0; i < FORMULA_MAX_BYTES; i++)
        g_string_append_printf(whole, "(declare-const b%u (_ BitVec 8))", i);
    g_string_append_printf(whole, "\n%s\n(check-sat)(pop)", script);
    g_autofree char *verdict = g_strchomp(g_strdup(Z3_eval_smtlib2_string(z, whole->str)));
    if (!g_str_equal(verdict, expected))
        g_test_message("%s", script);
    g_assert_cmpstr(verdict, ==, expected);
}

static Z3_context context_new(void)
{
    Z3_context z = Z3_mk_context(NULL);
    Z3_set_error_handler(z, NULL);
    g_test_queue_destroy((GDestroyNotify)Z3_del_context, z);
    return z;
}

static void test_starters(void)
{
    Z3_context z = context_new();
    g_autoptr(json_object) starters =
        templates_read(g_test_get_filename(G_TEST_DIST, "data/templates.json", NULL), NULL);
    Tags covered = 0;
    json_each (starter, starters) {
        const char *example = json_text(starter, "example");
        g_assert_cmpstr(json_text(starter, "description"), !=, "");
        g_assert_true(text_matches(example, "^\\(assert "));
        g_assert_false(text_matches(example, "^\\((?!assert |define-fun )"));
        assert_verdict(z, example, "sat");
        covered |= tags_from_json(json_member(starter, "tags"));
    }
    g_assert_cmphex(covered, ==, (1u << TAG_COUNT) - 1);
}

static void test_conditions(void)
{
    Z3_context z = context_new();
    unsigned written = 0;
    for (uint32_t seed = 0; seed < rounds(60); seed++) {
        g_autoptr(Formula) formula = formula_new(seed, 6);
        const Term *term = term_random(formula, 8u << seed % 4, 3);
        const Term *holds = term_with_constant(formula, OP_EQ, term, term->expected[1]);
        g_autofree char *script = expr_smtlib(formula->graph, holds->value);
        written += script != NULL;
        for (unsigned sample = 1; script && sample <= 2; sample++) {
            g_autoptr(GString) fixed = g_string_new(script);
            for (unsigned i = 0; i < formula->size; i++)
                g_string_append_printf(fixed, "(assert (= b%u #x%02x))", i, formula->inputs[sample][i]);
            assert_verdict(z, fixed->str, holds->expected[sample] ? "sat" : "unsat");
        }
    }
    g_assert_cmpuint(written, >, rounds(15));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/examples/starters", test_starters);
    g_test_add_func("/examples/conditions", test_conditions);
    return g_test_run();
}
