#include <string.h>

#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/base/text.h"
#include "report/data/advice.h"
#include "report/data/coverage_chart.h"
#include "report/data/invocation.h"
#include "report/data/lcov_export.h"
#include "report/data/source_excerpt.h"
#include "report/data/status_scope.h"
#include "report/data/wording.h"
#include "report/text/status_text.h"
#include "report/tui/screen_layout.h"

static const char status_text[] =
    "{'campaigns': [{'id': 1, 'name': '解析する名前', 'host': 'h', 'output': '/o', 'state': 'stalled', 'stall_reason': "
    "'x',"
    "   'edges': 123456, 'seconds': 90, 'payloads_injected': 1, 'stalls_detected': 1, 'activity': {'fuzz': 2},"
    "   'blocker_counts': [{'state': 'failed', 'severity': 'high', 'count': 1}],"
    "   'timeline': [{'seconds': 1, 'edges': 5}, {'seconds': 80, 'edges': 123456}],"
    "   'landings': [{'seconds': 91, 'gained': 3, 'location': 'f', 'method': 'Z3'}], 'findings': [{'kind': 'k'}],"
    "   'blocking': [{'state': 'failed', 'severity': 'high', 'location': '関数関数関数関数関数', 'hidden_lines': 3,"
    "       'reason': 'words and 長い長い長い長い長い長い長い長い長い長い理由 to wrap'}]}],"
    " 'arenas': [{'name': 'a', 'run': 'r', 'state': 'lost', 'host': 'h', 'directory': '/d',"
    "   'harnesses': [{'name': 'x', 'state': 'queued', 'origin': 'generated'}]}]}";

static void assert_rows_are_whole(const Canvas *canvas)
{
    for (int i = 0; i < canvas->width * canvas->height; i++) {
        bool follows_wide = i % canvas->width > 0 && g_unichar_iswide(canvas->cells[i - 1].character);
        g_assert_cmpint(canvas->cells[i].character == 0, ==, follows_wide);
        g_assert_false(i % canvas->width == canvas->width - 1 && g_unichar_iswide(canvas->cells[i].character));
    }
}

static void test_board_fits_any_size(void)
{
    g_autoptr(json_object) status = json_tokener_parse(status_text);
    ScreenState screen_state = {status, status_foremost(status, "campaigns"), status_foremost(status, "arenas"),
                                .quitting = "quit"};
    g_assert_nonnull(screen_state.campaign);
    for (int width = 1; width <= 60; width++) {
        for (int height = 1; height <= 30; height++) {
            g_autofree Canvas *canvas = canvas_new(width, height);
            screen_cycle_focus(&screen_state, 1);
            screen_state.scroll = height - 3;
            screen_draw(&screen_state, canvas);
            assert_rows_are_whole(canvas);
            g_assert_true(width < 8 || canvas->cells[(height - 1) * width + 1].character == 'q');
        }
    }
}

static void test_wrapping_keeps_every_word(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (int round = 0; round < 500; round++) {
        g_autoptr(GString) text = g_string_new(NULL), joined = g_string_new(NULL);
        for (int i = g_rand_int_range(random, 0, 60); i > 0; i--)
            g_string_append(text, WORDS("a", "bc", " ", "語")[g_rand_int_range(random, 0, 4)]);
        int width = g_rand_int_range(random, 2, 20);
        g_autoptr(GPtrArray) lines = text_wrap(text->str, width);
        each_of (const char, line, lines) {
            g_assert_cmpint(text_width(line), <=, width);
            g_string_append(joined, line);
        }
        g_string_replace(text, " ", "", 0);
        g_string_replace(joined, " ", "", 0);
        g_assert_cmpstr(joined->str, ==, text->str);
    }
}

/* g_assert_cmpstr() would keep a pointer into a temporary beyond its life. */
static void assert_text(Short actual, const char *expected)
{
    g_assert_cmpstr(actual.text, ==, expected);
}

static void test_numbers(void)
{
    assert_text(short_count(999), "999");
    assert_text(short_count(-123456), "-123,456");
    assert_text(short_count(G_MAXINT64), "9,223,372,036,854,775,807");
    assert_text(short_amount(999.4), "999");
    assert_text(short_amount(12345), "12.3k");
    assert_text(short_amount(999999), "1.0M");
    assert_text(short_cost(0.0012), "$0.0012");
}

static char *rows_shown(size_t size, const char *offsets)
{
    g_autoptr(GBytes) input = g_bytes_new_take(g_malloc0(size), size);
    g_autoptr(json_object) dump = excerpt_input(input, offsets);
    GString *text = g_string_new(NULL);
    json_each (row, json_member(dump, "rows"))
        g_string_append_printf(text, "%s:%zu ", json_text(row, "offset"), strspn(json_text(row, "involved"), "1"));
    return g_string_free(text, false);
}

static void test_input_rows(void)
{
    static const struct {
        size_t size;
        const char *offsets, *rows;
    } cases[] = {
        {0, "0-3", ""},
        {20, NULL, "0:0 16:0 "},
        {100, "32-34, 96-4000, ...", "32:3 96:4 "},
        {1 << 20, "0-99999999999999999999", "0:16 16:16 32:16 1048528:16 1048544:16 1048560:16 "},
        {4, "9-2, 70", "0:0 "},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *rows = rows_shown(cases[i].size, cases[i].offsets);
        g_assert_cmpstr(rows, ==, cases[i].rows);
    }
}

static void test_tracefiles_are_summed(void)
{
    g_autoptr(json_object) report = json_object_new_object();
    g_autofree char *run = g_dir_make_tmp(NULL, NULL);
    json_set_text(report, "run_directory", run);
    for (char **state = WORDS("admitted", "admitted", "pruned"); *state; state++) {
        size_t number = json_count(json_list(report, "harnesses"));
        json_object *harness = json_append_map(json_member(report, "harnesses"));
        g_autofree char *directory = g_strdup_printf("%s/harnesses/%zu", run, number);
        g_autofree char *path = path_join(directory, "coverage.lcov");
        json_set_text(harness, "name", strrchr(directory, '/') + 1);
        json_set_text(harness, "state", *state);
        json_set_text(harness, "origin", "generated");
        json_set_text(harness, "configuration", "default");
        g_assert_true(make_directory(directory, 0700, NULL));
        g_assert_true(write_text(path,
                                 number ? "SF:/a.c\nFN:1,f<a,b>\nFNDA:2,f<a,b>\nDA:1,2\nBRDA:1,0,0,0\nBRDA:2,0,0,-\n"
                                        : "SF:/a.c\nFN:1,f<a,b>\nFNDA:0,f<a,b>\nDA:1,3\nBRDA:1,0,0,-\nBRDA:2,0,0,-\n",
                                 NULL));
    }
    g_autofree char *sum = lcov_of_arena(report);
    g_assert_cmpstr(sum, ==,
                    "TN:aafl_generated\nSF:/a.c\nFN:1,f<a,b>\nFNDA:2,f<a,b>\nFNF:1\nFNH:1\nDA:1,5\nLF:1\nLH:1\n"
                    "BRDA:1,0,0,0\nBRDA:2,0,0,-\nBRF:2\nBRH:0\nend_of_record\n");
    remove_tree(run);
}

static void test_advice(void)
{
    static const struct {
        const char *report, *topics;
    } cases[] = {
        {"{'state': 'running'}", "nothing "},
        {"{'state': 'lost', 'queue_size': 1, 'payloads_unsettled': 2, 'execs': 8}", "lost sync "},
        /* libFuzzer tells no executions, and has no sync. */
        {"{'state': 'running', 'payloads_unsettled': 2}", "nothing "},
        {"{'state': 'running', 'queue_size': 1, 'seconds': 100, 'edges': 9, 'last_edge_seconds': 90,"
         " 'timeline': [{'seconds': 1, 'edges': 5}, {'seconds': 90, 'edges': 9}]}",
         "time "},
        /* afl-fuzz told its edges late. */
        {"{'state': 'running', 'seconds': 62, 'edges': 9, 'last_edge_seconds': 2,"
         " 'timeline': [{'seconds': 1, 'edges': 5}, {'seconds': 61, 'edges': 9}]}",
         "nothing "},
        {"{'blocking': [{'state': 'failed', 'severity': 'high', 'location': 'f', 'reason': 'r'}]}",
         "blocker model symbols "},
        {"{'blocking': [{'state': 'failed', 'severity': 'high', 'location': 'f', 'reason': 'r', 'source': 'a.c:1'}],"
         " 'model': {'llm_calls_total': 3, 'cost_usd': 4.9, 'ceiling_usd': 5}}",
         "blocker ceiling "},
        {"{'run': 'r', 'state': 'stopped', 'left_out': [{}], 'uncovered': [{'name': 'f'}], 'findings': [{'replay': "
         "'h'}]}",
         "crashes harnesses uncovered left_out "},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_object) report = json_tokener_parse(cases[i].report), advice = advice_for(report);
        g_autoptr(GString) topics = g_string_new(NULL);
        json_each (step, advice) {
            g_string_append_printf(topics, "%s ", json_text(step, "topic"));
            g_assert_cmpstr(json_text(step, "command"), >, "");
        }
        g_assert_cmpstr(topics->str, ==, cases[i].topics);
    }
}

static void test_commands_that_resume(void)
{
    static const struct {
        const char *report, *option, *value, *command;
    } cases[] = {
        {"{'invocation': {'directory': '/a b', 'words': ['fuzz', '-j', '2', '-o', 'out', '--', './p', '-j', '@@']}}",
         "-j", "8", "cd '/a b' && aafl fuzz -o out -j 8 -- ./p -j @@"},
        {"{'output': '/o', 'program': '/p', 'target': ['p', '$x']}", NULL, NULL, "aafl fuzz -o /o -- /p '$x'"},
        {"{'run': 'r', 'invocation': {'words': ['arena', '-a', 'f']}}", NULL, NULL, "aafl arena -a f --resume"},
        {"{'output': '/.c.aafl', 'program': '/h', 'invocation': {'words': ['attach', '-o', 'c']}}", "-j", "8",
         "aafl attach -o c -j 8 -- /h"},
        {"{'output': '/.c.aafl', 'program': '/h', 'invocation': {'words': ['attach', '-o', 'c', '--', './h']}}", NULL,
         NULL, "aafl attach -o c -- ./h"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_object) report = json_tokener_parse(cases[i].report);
        g_autofree char *command = command_to_resume(report, cases[i].option, cases[i].value);
        g_assert_cmpstr(command, ==, cases[i].command);
    }
}

static void test_commands_name_an_unusual_workspace(void)
{
    g_autoptr(json_object) report = json_tokener_parse("{'run': 'r', 'directory': '/my w/projects/p/runs/r'}");
    g_autofree char *build = command_on_arena_file(report, "build"), *resume = command_to_resume(report, NULL, NULL);
    g_assert_cmpstr(build, ==, "aafl build -a ARENA.yaml -w '/my w'");
    g_assert_cmpstr(resume, ==, "aafl arena -a ARENA.yaml -w '/my w' --resume");

    json_object_object_add(report, "invocation", json_tokener_parse("{'words': ['arena', '--workspace=w']}"));
    g_autofree char *as_given = command_to_resume(report, NULL, NULL);
    g_assert_cmpstr(as_given, ==, "aafl arena --workspace=w --resume");

    g_autofree char *in_home = path_join(g_get_home_dir(), ".aafl"), *workspace = real_path(in_home);
    g_autofree char *run = path_join(workspace, "projects/p/runs/r");
    json_set_text(report, "directory", run);
    g_autofree char *usual = command_on_arena_file(report, "build");
    g_assert_cmpstr(usual, ==, "aafl build -a ARENA.yaml");
}

static void test_commands_name_the_corpus_that_was_joined(void)
{
    static const char *const cases[][2] = {
        {"/a/.c.aafl", "/a/c"}, {"/a/..c.aafl", "/a/.c"}, {"/a/c.aafl", "/a/c.aafl"}, {"/a/.aafl", "/a/.aafl"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_object) report = json_object_new_object();
        json_set_text(report, "output", cases[i][0]);
        g_autofree char *command = command_on_output(report, "explain", NULL);
        g_assert_cmpstr(command + strlen("aafl explain -o "), ==, cases[i][1]);
    }
}

static void test_uncovered_functions_are_not_overstated(void)
{
    g_autoptr(json_object) report = json_tokener_parse(
        "{'uncovered': [{'name': 'f'}, {'name': 'f'}, {'name': 'g'}], 'census': {'unentered': 3, 'remaining': 2}}");
    g_autoptr(json_object) advice = advice_for(report);
    g_assert_true(g_str_has_prefix(json_text(json_object_array_get_idx(advice, 0), "detail"),
                                   "The largest: f, g. 2 inputs that aafl has yet to replay may enter some."));
}

static void test_only_known_executions_are_shown(void)
{
    static const struct {
        const char *figures, *line;
    } cases[] = {
        {"'state': 'stopped', 'execs': 900, 'execs_per_second': 90", "900 executions, 90 a second"},
        {"'state': 'running', 'execs': 6000, 'execs_per_second': 100", "6000 executions, 100 a second"},
        {"'state': 'running', 'execs': 8, 'execs_per_second': 400", NULL},
        {"'state': 'stopped', 'execs': 0, 'execs_per_second': 0", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *json = g_strdup_printf(
            "{'campaigns': [{'name': 'n', 'host': 'h', 'output': '/o', 'target': ['t'], %s}]}", cases[i].figures);
        g_autoptr(json_object) status = json_tokener_parse(json);
        g_autofree char *text = report_status_text(status);
        g_autofree char *line = text_capture(text, "fuzzing +(.* a second)");
        g_assert_cmpstr(line, ==, cases[i].line);
    }
}

static void test_a_resumed_campaign_tells_its_whole_time(void)
{
    g_autoptr(json_object) status = json_tokener_parse(
        "{'campaigns': [{'name': 'a', 'state': 'stopped', 'target': ['t'], 'run_seconds': 20, 'seconds': 20.4},"
        "               {'name': 'b', 'state': 'stopped', 'target': ['t'], 'run_seconds': 20, 'seconds': 45}]}");
    g_autofree char *text = report_status_text(status);
    g_assert_nonnull(strstr(text, "a: stopped after 20s\n"));
    g_assert_nonnull(strstr(text, "b: stopped after 20s (45s in all runs)\n"));
}

static void test_gains_never_exceed_the_total(void)
{
    g_autoptr(json_object) campaign =
        json_tokener_parse("{'seconds': 62, 'edges': 90, 'last_edge_seconds': 20, 'build': 1,"
                           " 'timeline': [{'seconds': 1, 'edges': 5}, {'seconds': 30, 'edges': 5}],"
                           " 'landings': [{'seconds': 3, 'gained': 40}, {'seconds': 9, 'gained': 30}]}");
    g_autoptr(Chart) chart = chart_new(campaign);
    static const double expected[][2] = {{2, 5}, {3, 40}, {19, 70}, {20, 90}, {31, 90}};
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++)
        g_assert_cmpfloat(chart_value_at(chart, expected[i][0]), ==, expected[i][1]);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/views/board", test_board_fits_any_size);
    g_test_add_func("/views/wrapping", test_wrapping_keeps_every_word);
    g_test_add_func("/views/numbers", test_numbers);
    g_test_add_func("/views/input-rows", test_input_rows);
    g_test_add_func("/views/lcov", test_tracefiles_are_summed);
    g_test_add_func("/views/advice", test_advice);
    g_test_add_func("/views/resuming", test_commands_that_resume);
    g_test_add_func("/views/workspace", test_commands_name_an_unusual_workspace);
    g_test_add_func("/views/corpus", test_commands_name_the_corpus_that_was_joined);
    g_test_add_func("/views/uncovered", test_uncovered_functions_are_not_overstated);
    g_test_add_func("/views/executions", test_only_known_executions_are_shown);
    g_test_add_func("/views/whole-time", test_a_resumed_campaign_tells_its_whole_time);
    g_test_add_func("/views/gains", test_gains_never_exceed_the_total);
    return g_test_run();
}
