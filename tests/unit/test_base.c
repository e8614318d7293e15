#include <sys/stat.h>

#include "common/base/corpus.h"
#include "common/base/duration.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/spawn/target_environment.h"
#include "scratch.h"

static void test_durations(void)
{
    static const struct {
        const char *text;
        double seconds;
    } cases[] = {{"90", 90},        {"0", 0},       {"0.5", 0.5},    {".5s", 0.5},
                 {"30s", 30},       {"5m", 300},    {"1h", 3600},    {"1h30m", 5400},
                 {"1H 30 M", 5400}, {"2d", 172800}, {"250ms", 0.25}, {" 2 hours ", 7200}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        double seconds = -1;
        g_assert_true(duration_parse(cases[i].text, "--duration", &seconds, NULL));
        g_assert_cmpfloat_with_epsilon(seconds, cases[i].seconds, 1e-9);
    }
}

static void test_bad_durations(void)
{
    const char *texts[] = {"", "s", "-5", "1h30", "5m1h", "1,5", "1.2.3", "1e3", "inf", "0x10", "5 5", "5w", "4000d"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        GError *error = NULL;
        double seconds = 7;
        g_assert_false(duration_parse(texts[i], "--duration", &seconds, &error));
        assert_usage_error(&error, "--duration is");
        g_assert_cmpfloat(seconds, ==, 7);
    }
}

static void test_formatted_durations_read_back(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 5000; i++) {
        double seconds = g_rand_double(random) * (1 << g_rand_int_range(random, 0, 24));
        g_autofree char *text = duration_format(seconds);
        double read = -1;
        g_assert_true(duration_parse(text, "", &read, NULL));
        g_assert_cmpfloat_with_epsilon(read, seconds, 0.06 + seconds * 0.06);
    }
}

static void test_printable(void)
{
    g_autofree char *text = text_printable("a\x1b[2J\n\xc3\xa9\xff\xc2\x9b\xc3");
    g_assert_cmpstr(text, ==, "a\\x1b[2J\\x0a\xc3\xa9\\xff\\xc2\\x9b\\xc3");
}

static void test_nearest(void)
{
    const char *names[] = {"LOG_DIR", "MIN_STALL_CYCLES", "MIN_STALL_TIME_SECONDS", "Z3_TIMEOUT_SECONDS", NULL};
    g_assert_cmpstr(text_nearest("min_stal_cycles", names), ==, "MIN_STALL_CYCLES");
    g_assert_cmpstr(text_nearest("Z3_TIMEOUT", names), ==, "Z3_TIMEOUT_SECONDS");
}

static void test_target_environment(void)
{
    char *given[] = {"PATH=/bin",
                     "POSTGRES_DSN=x",
                     "PGPASSWORD=x",
                     "LLM_BASE_URL=x",
                     "GEMINI_API_KEY=x",
                     "NOTIFY_SOCKET=x",
                     "AFL_OUTPUT_DIR=x",
                     "AFL_MAP_SIZE=100",
                     "github_token=x",
                     "A=B_TOKEN",
                     NULL};
    g_auto(GStrv) env = environment_for_target(given);
    g_autofree char *kept = g_strjoinv(" ", env);
    g_assert_cmpstr(kept, ==, "PATH=/bin AFL_MAP_SIZE=100 A=B_TOKEN");

    g_auto(GStrv) stored =
        environment_to_store((char *[]){"PATH=/bin", "AFL_MAP_SIZE=1", "LD_SDK_KEY=x", "LD_PRELOAD=a", "MODE=1",
                                        "MODE2=x", "UBSAN_OPTIONS=b", "X=\nAFL_A=x", NULL},
                             (char *[]){"MODE", NULL});
    g_autofree char *list = g_strjoinv(" ", stored);
    g_assert_cmpstr(list, ==, "AFL_MAP_SIZE=1 LD_PRELOAD=a MODE=1 UBSAN_OPTIONS=b");
}

static void test_hashes(void)
{
    scratch_enter();
    g_autofree char *known = sha256_of_bytes("abc", 3);
    g_assert_cmpstr(known, ==, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    g_autofree char *text = g_strnfill(200000, 'x');
    scratch_write("large", text);
    g_autofree char *of_file = sha256_of_file("large", NULL);
    g_autofree char *of_bytes = sha256_of_bytes(text, strlen(text));
    g_assert_cmpstr(of_file, ==, of_bytes);
    g_assert_null(sha256_of_file(".", NULL));
}

static void test_remove_tree_follows_no_link(void)
{
    scratch_enter();
    scratch_write("kept/file", "x");
    scratch_write("doomed/below/file", "x");
    g_assert_cmpint(symlink("../kept", "doomed/link"), ==, 0);
    remove_tree("doomed");
    g_assert_false(g_file_test("doomed", G_FILE_TEST_EXISTS));
    g_assert_true(g_file_test("kept/file", G_FILE_TEST_EXISTS));
}

static void test_listing_follows_no_link(void)
{
    scratch_enter();
    scratch_write("outside/secret", "x");
    scratch_write("tree/file", "x");
    g_assert_cmpint(symlink("../outside", "tree/link"), ==, 0);
    g_autoptr(GPtrArray) inside = files_below("tree"), through = files_below("tree/link");
    g_assert_cmpuint(inside->len, ==, 1);
    g_assert_cmpuint(through->len, ==, 0);
}

static void test_corpus(void)
{
    scratch_enter();
    const char *files[] = {"in/b", "in/a/deep", "in/.hidden", "in/.state/x", "in/README.txt"};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        scratch_write(files[i], "x");
    scratch_write("in/empty", "");
    g_assert_cmpint(symlink("b", "in/link") | symlink(".", "in/circle") | symlink("gone", "in/broken"), ==, 0);
    g_assert_cmpint(mkfifo("in/pipe", 0600), ==, 0);
    g_auto(GStrv) paths = corpus_list("in/", NULL);
    g_assert_cmpuint(g_strv_length(paths), ==, 3);
    assert_path(paths[0], "in/a/deep");
    assert_path(paths[1], "in/b");
    assert_path(paths[2], "in/link");
    g_auto(GStrv) one = corpus_list("in/.hidden", NULL);
    assert_path(one[0], "in/.hidden");
}

static void test_no_corpus(void)
{
    scratch_enter();
    scratch_write("in/empty", "");
    GError *error = NULL;
    g_assert_null(corpus_list("in", &error));
    assert_usage_error(&error, "no seeds in in");
    g_assert_null(corpus_list("missing", &error));
    assert_usage_error(&error, "no seeds at missing");
}

static void test_log(void)
{
    if (!g_test_subprocess()) {
        g_test_trap_subprocess(NULL, 0, 0);
        g_test_trap_assert_passed();
        g_test_trap_assert_stderr("??:??:?? test_base: warning: target said \\x1b[2J\n");
        return;
    }
    scratch_enter();
    g_assert_true(log_setup(LEVEL_WARNING, "new/logs", NULL));
    json_object *fields = json_object_new_object();
    json_set_text(fields, "file", "a\xff");
    log_info("below the level");
    log_fields(LEVEL_WARNING, fields, "target said %s", "\x1b[2J");
    g_autofree char *text = NULL;
    g_assert_true(g_file_get_contents("new/logs/test_base.jsonl", &text, NULL, NULL));
    g_autoptr(json_object) record = json_tokener_parse(text);
    g_assert_cmpstr(json_text(record, "level"), ==, "WARNING");
    g_assert_cmpstr(json_text(record, "message"), ==, "target said \\x1b[2J");
    g_assert_cmpstr(json_text(record, "file"), ==, "a\xef\xbf\xbd");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/duration/good", test_durations);
    g_test_add_func("/duration/bad", test_bad_durations);
    g_test_add_func("/duration/read-back", test_formatted_durations_read_back);
    g_test_add_func("/text/printable", test_printable);
    g_test_add_func("/text/nearest", test_nearest);
    g_test_add_func("/environment/target", test_target_environment);
    g_test_add_func("/files/hashes", test_hashes);
    g_test_add_func("/files/remove-tree", test_remove_tree_follows_no_link);
    g_test_add_func("/files/listing", test_listing_follows_no_link);
    g_test_add_func("/corpus/list", test_corpus);
    g_test_add_func("/corpus/none", test_no_corpus);
    g_test_add_func("/log/level-escapes-and-file", test_log);
    return g_test_run();
}
