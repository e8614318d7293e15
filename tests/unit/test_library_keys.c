#include "common/config/arena_file.h"
#include "common/config/library_keys.h"
#include "scratch.h"

#define REQUIRED "source: lib\nstrategies: [high-value]\nbudget: {wall_clock_seconds: 300}\n"

static const char sample[] = "\xef\xbb\xbfSource: https://example.org/x/parser.git\r\n"
                             "strategies: High_Value, git-churn\r\n"
                             "budget:\r\n"
                             "  wall-clock-seconds: 1h\r\n"
                             "  follow_up_pull_ins: 0\r\n"
                             "  token_ceiling_usd: $2.50\r\n"
                             "configure_args: -DA=1 '-DB=x y'\r\n"
                             "config: {slugs: [a, b]}\r\n"
                             "headers: my include/*.h\r\n"
                             "read_only: [sdk]\r\n"
                             "effort: XHigh\r\n"
                             "sanitizers: MSan, Undefined\r\n"
                             "contract:\r\n"
                             "  Types: {Pic: {Destructor: PicClose()}}\r\n"
                             "  ownership: {get: Borrowed, add.child: taken on success}\r\n"
                             "  ranges: {f.a: [-1, 0x10], f.b: 1..9, f.c: 1-9, f.d: -9 to -1, f.e: 4}\r\n"
                             "  never-call: a, b_*\r\n"
                             "judge: yes\r\n";

static json_object *load(const char *text, GError **error)
{
    scratch_write("p/a.yaml", text);
    g_autoptr(Arena) arena = arena_load("p/a.yaml", error);
    return arena ? json_object_get(arena->library) : NULL;
}

static void assert_member(json_object *library, const char *key, const char *expected)
{
    g_autoptr(json_object) value = json_tokener_parse(expected);
    g_assert_cmpstr(json_line(json_member(library, key)), ==, json_line(value));
}

static void test_defaults(void)
{
    scratch_enter();
    g_autoptr(json_object) library = load(REQUIRED "config: off\n", NULL);
    assert_path(json_text(library, "source"), "p/lib");
    assert_member(library, "project", "\"lib\"");
    assert_member(library, "run", "\"arena\"");
    assert_member(library, "target_count", "5");
    assert_member(library, "budget.follow_up_pull_ins", "6");
    assert_member(library, "concurrency.max_strategies", "1");
    assert_member(library, "concurrency.max_gen_agents", "2");
    assert_member(library, "concurrency.max_fuzz_slots", "5");
    assert_member(library, "config.max", "0");
    assert_member(library, "sanitizers", "[\"address\", \"undefined\"]");
}

static void test_as_people_write_it(void)
{
    scratch_enter();
    g_autoptr(json_object) library = load(sample, NULL);
    assert_member(library, "project", "\"parser\"");
    assert_member(library, "strategies", "[\"high-value\", \"recently-changed\"]");
    g_assert_cmpfloat(json_number(library, "budget.wall_clock_seconds"), ==, 3600);
    g_assert_cmpfloat(json_number(library, "budget.token_ceiling_usd"), ==, 2.5);
    assert_member(library, "budget.follow_up_pull_ins", "0");
    assert_member(library, "configure_args", "[\"-DA=1\", \"-DB=x y\"]");
    assert_member(library, "config.max", "2");
    assert_member(library, "headers", "[\"my include/*.h\"]");
    assert_member(library, "effort", "\"xhigh\"");
    assert_member(library, "judge", "true");
    assert_member(library, "sanitizers", "[\"memory\", \"undefined\"]");
    assert_member(library, "contract",
                  "{'types': {'Pic': {'destructor': ['PicClose']}},"
                  "'ownership': {'get': 'borrowed', 'add.child': 'taken-on-success'},"
                  "'ranges': {'f.a': [-1, 16], 'f.b': [1, 9], 'f.c': [1, 9], 'f.d': [-9, -1], 'f.e': [4, 4]},"
                  "'never_call': ['a', 'b_*']}");
    assert_path(json_object_get_string(json_object_array_get_idx(json_member(library, "read_only"), 0)), "p/sdk");
}

static void test_mistakes_are_placed(void)
{
    static const char *const cases[][2] = {
        {"strategies: [uncovered]\n", "names no library"},
        {"source: x\nbudget: {wall_clock_seconds: 1}\n", "names no strategy"},
        {"source: x\nstrategies: [uncovered]\n", "sets no time limit"},
        {"source: x\nstrategies:\n- uncovered\n- hi-value\n",
         "a.yaml:4: there is no strategy \"hi-value\"; the nearest is high-value"},
        {"sanitizers: [address, memory]\n", "a.yaml:1: one build cannot have both"},
        {"sanitizers: thread\n", "there is no sanitizer \"thread\""},
        {"contract:\n  ranges: {f.a: [9, 1]}\n", "a.yaml:2: the range of f.a"},
        {"contract:\n  ranges: {f.a: [0, 1.5]}\n", "a.yaml:2: the range of f.a"},
        {"contract:\n  ownership: {f: taken}\n", "give owned or borrowed"},
        {"source: x\nbudget: 300\n", "a.yaml:2: budget must be a mapping"},
        {"budget:\n  wall_clock: 3\n",
         "a.yaml:2: there is no key \"wall_clock\" here; the nearest is wall_clock_seconds"},
        {"budget: {wall_clock_seconds: 0}\n", "give a time above zero"},
        {REQUIRED "target_cuont: 3\n", "a.yaml:4: there is no key \"target_cuont\" here; the nearest is target_count"},
        {REQUIRED "target_count: 0\n", "a.yaml:4: target_count is \"0\"; give a whole number from 1"},
        {REQUIRED "run: ../up\n", "a.yaml:4: run is \"../up\""},
        {REQUIRED "effort: huge\n", "low, medium, high, xhigh or max"},
        {REQUIRED "judge: maybe\n", "true or false"},
        {REQUIRED "functions: {a: b}\n", "a.yaml:4: functions"},
        {REQUIRED "repo_url: y\n", "a.yaml:4: source is given twice"},
        {REQUIRED "config: {skip_base: true}\n", "asks for no other"},
    };
    scratch_enter();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GError *error = NULL;
        g_assert_null(load(cases[i][0], &error));
        assert_usage_error(&error, cases[i][1]);
    }
}

static void test_any_text_loads_or_is_refused(void)
{
    scratch_enter();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 2000; round++) {
        g_autofree char *text = scramble(random, sample, "\"'[]{}:,-./~# \n0");
        GError *error = NULL;
        g_autoptr(json_object) library = load(text, &error);
        if (error)
            assert_usage_error(&error, "a.yaml");
        else if (library)
            g_assert_true(*json_text(library, "project") != '.' && !strchr(json_text(library, "project"), '/'));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/library-keys/defaults", test_defaults);
    g_test_add_func("/library-keys/as-people-write-it", test_as_people_write_it);
    g_test_add_func("/library-keys/mistakes", test_mistakes_are_placed);
    g_test_add_func("/library-keys/any-text", test_any_text_loads_or_is_refused);
    return g_test_run();
}
