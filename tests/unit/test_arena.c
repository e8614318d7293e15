#include "common/config/arena_file.h"
#include "scratch.h"

static const char sample[] = "\xef\xbb\xbf---\r\n"
                             "fuzz:\r\n"
                             "  target: [bin/parser, \"@@\"] # note\r\n"
                             "  Seeds: seeds\r\n"
                             "  cmplog:\r\n"
                             "  jobs: 2\r\n"
                             "  duration: 1h30m\r\n"
                             "  stall-time: 30\r\n"
                             "  afl_args: -x 'my words'\r\n"
                             "  env: {ASAN_OPTIONS: \"detect_leaks=0\"}\r\n"
                             "attach: {output: /srv/out}\r\n"
                             "settings: {Z3_TIMEOUT_SECONDS: 10}\r\n";

static void assert_assignment(const GPtrArray *assignments, guint index, const char *expected)
{
    g_assert_cmpuint(index, <, assignments->len);
    const Assignment *assignment = assignments->pdata[index];
    g_autofree char *text = g_strdup_printf("%s %s=%s", assignment->origin, assignment->key, assignment->value);
    g_assert_cmpstr(text, ==, expected);
}

static void test_sample(void)
{
    scratch_enter();
    scratch_write("p/a.yaml", sample);
    g_autoptr(GError) error = NULL;
    g_autoptr(Arena) arena = arena_load("p/a.yaml", &error);
    g_assert_no_error(error);
    const ArenaCampaign *fuzz = arena->fuzz;
    assert_path(fuzz->target[0], "p/bin/parser");
    g_assert_cmpstr(fuzz->target[1], ==, "@@");
    assert_path(fuzz->seeds, "p/seeds");
    g_assert_null(fuzz->cmplog);
    g_assert_cmpint(fuzz->jobs, ==, 2);
    g_assert_cmpstr(fuzz->duration, ==, "1h30m");
    g_assert_cmpstr(fuzz->afl_args[1], ==, "my words");
    g_assert_cmpstr(fuzz->env[0], ==, "ASAN_OPTIONS=detect_leaks=0");
    assert_assignment(fuzz->settings, 0, "p/a.yaml:12 Z3_TIMEOUT_SECONDS=10");
    assert_assignment(fuzz->settings, 1, "p/a.yaml:8 MIN_STALL_TIME_SECONDS=30");
    assert_assignment(arena->attach->settings, 1, "p/a.yaml:11 AFL_OUTPUT_DIR=/srv/out");
}

static Arena *load_text(const char *text)
{
    scratch_enter();
    scratch_write("a.yaml", text);
    g_autoptr(GError) error = NULL;
    Arena *arena = arena_load("a.yaml", &error);
    g_assert_no_error(error);
    return arena;
}

static void test_merges_keep_yamls_precedence(void)
{
    g_autoptr(Arena) arena = load_text("x-base: &base {jobs: 1, name: base, address: base, Stall-Time: 1, cmplog: c}\n"
                                       ".first: &first {<<: *base, name: first, env: {LOST: 1}}\n"
                                       "x-second: &second {name: second, address: second, duration: &time 5m}\n"
                                       "x-top: &top {source: lib, budget: &budget {wall_clock_seconds: 9}}\n"
                                       "fuzz:\n"
                                       "  jobs: 2\n"
                                       "  <<: [*first, *second]\n"
                                       "  stall_time: *time\n"
                                       "  cmplog:\n"
                                       "  env: {<<: {a: merged, B: merged}, A: own, B: own}\n"
                                       "attach: *second\n"
                                       "<<: *top\n"
                                       "strategies: [high-value]\n"
                                       "budget: {<<: *budget, fuzz_seconds: 3}\n");
    const ArenaCampaign *fuzz = arena->fuzz;
    g_assert_cmpint(fuzz->jobs, ==, 2);
    g_assert_cmpstr(fuzz->name, ==, "first");
    g_assert_cmpstr(fuzz->address, ==, "base");
    g_assert_cmpstr(fuzz->duration, ==, "5m");
    g_assert_null(fuzz->cmplog);
    g_assert_cmpstrv(fuzz->env, ((const char *[]){"A=own", "B=own", "a=merged", NULL}));
    g_assert_cmpuint(fuzz->settings->len, ==, 1);
    assert_assignment(fuzz->settings, 0, "a.yaml:3 MIN_STALL_TIME_SECONDS=5m");
    g_assert_cmpstr(arena->attach->name, ==, "second");
    assert_path(json_text(arena->library, "source"), "lib");
    g_assert_cmpfloat(json_number(arena->library, "budget.wall_clock_seconds"), ==, 9);
    g_assert_cmpfloat(json_number(arena->library, "budget.fuzz_seconds"), ==, 3);
}

/* Written out, this would have 3 to the power of 1,000 members. */
static void test_merges_do_not_multiply(void)
{
    g_autoptr(GString) text = g_string_new("x-0: &m0 {jobs: 7}\n");
    for (int i = 0; i < 1000; i++)
        g_string_append_printf(text, "x-%d: &m%d {<<: [*m%d, *m%d, *m%d]}\n", i + 1, i + 1, i, i, i);
    g_string_append(text, "fuzz: *m1000\n");
    g_autoptr(Arena) arena = load_text(text->str);
    g_assert_cmpint(arena->fuzz->jobs, ==, 7);
}

static void test_mistakes_are_placed(void)
{
    static const char *const cases[][2] = {
        {"", "describes no campaign"},
        {"fuz:\n", "a.yaml:1: there is no key \"fuz\" here; the nearest is fuzz"},
        {"fuzz:\n\n  seed: x\n", "a.yaml:3: there is no key \"seed\" here; the nearest is seeds"},
        {"attach:\n  seeds: x\n", "a.yaml:2: there is no key \"seeds\""},
        {"fuzz: [a]\n", "a.yaml:1: fuzz must be a mapping"},
        {"fuzz:\n  seeds: [a, b]\n", "a.yaml:2: seeds must be a single value, not a list"},
        {"fuzz:\n  target: [a, [b]]\n", "each item of target"},
        {"fuzz:\n  target: []\n", "target is empty"},
        {"fuzz:\n  name: \"\xc3\xa9\xc3\xa9\"\n  target: [a, @@]\n", "write \"@@\" in quotes"},
        {"fuzz:\n\tjobs: 1\n", "a.yaml:2: not valid YAML: found character that cannot start any token; indent with"},
        {"fuzz:\n  jobs: 0\n", "a.yaml:2: jobs is \"0\""},
        {"fuzz:\n  duration: soon\n", "a.yaml:2: duration is \"soon\""},
        {"fuzz:\n  afl_args: -x 'a\n", "unclosed quote"},
        {"fuzz:\n  env: {A=b}\n", "no variable name"},
        {"fuzz:\n  name: a\n  Name: b\n", "a.yaml:3: Name is given twice"},
        {"fuzz:\n  <<: x\n", "a.yaml:2: << merges only mappings"},
        {"fuzz:\n  <<: [[{jobs: 1}]]\n", "a.yaml:2: << merges only mappings"},
        {"fuzz:\n  <<: {jobs: 1}\n  <<: {name: a}\n", "a.yaml:3: << is given twice"},
        {"fuzz: &a\n  <<: [{<<: *a}]\n", "a.yaml:2: << merges a mapping into itself"},
        {"fuzz:\n  \"<<\": {jobs: 1}\n", "a.yaml:2: there is no key \"<<\""},
        {"x-a: &a\n  seeds: x\nattach: {<<: *a}\n", "a.yaml:2: there is no key \"seeds\""},
        {"\xef\xbb\xbf# \xc3\xa9\r\nbase: &a\r\n  jobs: 1\r\n", "a.yaml:2: there is no key \"base\" here; if it only"},
        {"fuzz:\n  <<: *a\n", "a.yaml:2: no anchor above"},
        {"x-a: &a 1\nx-b: &a 2\n", "a.yaml:2: this anchor is on line 1 already"},
        {"headers: *.h\n", "starts with * in quotes"},
        {"fuzz:\n  name: \"a\\0b\"\n", "name must be text"},
        {"fuzz:\n  name: caf\xe9\n", "a.yaml:2: "},
        {"fuzz:\n---\nattach:\n", "a.yaml:3: a second document"},
        {"fuzz: [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]\n", "nested more than"},
    };
    scratch_enter();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        scratch_write("a.yaml", cases[i][0]);
        GError *error = NULL;
        g_assert_null(arena_load("a.yaml", &error));
        assert_usage_error(&error, cases[i][1]);
    }
}

static void test_any_text_loads_or_is_refused(void)
{
    scratch_enter();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 2000; round++) {
        g_autofree char *text = scramble(random, sample, "\"'[]{}:,-&*!~# \n\t\xff");
        scratch_write("a.yaml", text);
        GError *error = NULL;
        g_autoptr(Arena) arena = arena_load("a.yaml", &error);
        if (!arena)
            assert_usage_error(&error, "a.yaml");
        g_assert_no_error(error);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/arena/sample", test_sample);
    g_test_add_func("/arena/merges", test_merges_keep_yamls_precedence);
    g_test_add_func("/arena/merges-are-bounded", test_merges_do_not_multiply);
    g_test_add_func("/arena/mistakes", test_mistakes_are_placed);
    g_test_add_func("/arena/any-text", test_any_text_loads_or_is_refused);
    return g_test_run();
}
