/* The directories that aafl shares with afl-fuzz. */
#include <stdio.h>
#include <sys/stat.h>
#include <utime.h>

#include "campaign/afl/afl_console.h"
#include "campaign/afl/afl_file.h"
#include "campaign/afl/afl_findings.h"
#include "campaign/afl/afl_peer.h"
#include "campaign/afl/afl_receipts.h"
#include "campaign/afl/afl_resume.h"
#include "campaign/observe/queue_observer.h"
#include "common/base/lists.h"
#include "scratch.h"

static void count_entry(G_GNUC_UNUSED const AflEntry *entry, void *count)
{
    ++*(int *)count;
}

static void ignore_entry(G_GNUC_UNUSED Instance *instance, G_GNUC_UNUSED const AflEntry *entry,
                         G_GNUC_UNUSED void *data)
{
}

static void test_queue_reports_each_entry_once(void)
{
    scratch_enter();
    g_autoptr(AflQueue) queue = afl_queue_new("a");
    int count = 0;
    g_assert_false(afl_queue_refresh(queue, count_entry, &count));
    scratch_write("a/queue/id:000001,src:000000,+cov", "1");
    scratch_write("a/queue/id:000000,orig:seed", "0");
    scratch_write("a/queue/.state/x", "");
    g_assert_true(afl_queue_refresh(queue, count_entry, &count));
    g_assert_false(afl_queue_refresh(queue, count_entry, &count));
    scratch_write("a/queue/id:000002,src:000000", "2"); /* perhaps within the same time stamp */
    g_assert_true(afl_queue_refresh(queue, count_entry, &count));
    g_assert_cmpint(count, ==, 3);
    for (unsigned i = 0; i < 3; i++)
        g_assert_cmpint(((const AflEntry *)queue->entries->pdata[i])->id, ==, i);

    g_assert_cmpint(rename("a/queue/id:000002,src:000000", "a/queue/id:000002,orig:renamed"), ==, 0);
    g_assert_true(afl_queue_refresh(queue, NULL, NULL));
    g_assert_cmpuint(queue->epoch, ==, 1);
    g_assert_cmpuint(queue->entries->len, ==, 3);
}

static void test_peer_numbers_have_no_gaps(void)
{
    scratch_enter();
    scratch_write("out/aafl/queue/notes.txt", "mine");
    scratch_write("out/aafl/queue/id:000000,solution", "first");
    scratch_write("out/main/cmdline", "./target\n");
    g_assert_cmpint(g_mkdir_with_parents("out/main/.synced", 0700), ==, 0);
    g_assert_true(g_file_set_contents("out/main/.synced/aafl", (const char *)&(uint32_t){3}, 4, NULL));

    AflPeerNumbers numbers;
    g_assert_true(afl_peer_prepare("out", &numbers, NULL));
    g_assert_cmpint(numbers.first_missing, ==, 1);
    g_assert_cmpint(numbers.first_unused, ==, 3);
    g_assert_true(afl_file_exists("out/aafl/strays", "notes.txt"));

    g_autoptr(GBytes) content = g_bytes_new_static("fourth", 6), empty = g_bytes_new(NULL, 0);
    g_assert_true(afl_peer_write("out", 3, content, NULL));
    g_assert_true(afl_peer_write("out", 3, content, NULL));
    g_assert_false(afl_peer_write("out", 4, empty, NULL));
    g_assert_cmpuint(afl_file_count_inputs("out/aafl", "queue"), ==, 4);
    g_autofree char *first = afl_file_read("out/aafl/queue", "id:000000,solution", 99, NULL);
    g_autofree char *fourth = afl_file_read("out/aafl/queue", "id:000003,solution", 99, NULL);
    g_assert_cmpstr(first, ==, "first");
    g_assert_cmpstr(fourth, ==, "fourth");
}

static void test_another_users_fuzzer_is_given_its_solutions(void)
{
    const uid_t other = 4321;
    scratch_enter();
    scratch_write("out/main/cmdline", "./target\n");
    if (chown("out/main", other, other) < 0) {
        g_test_skip("giving files away needs root");
        return;
    }
    g_autoptr(GBytes) content = g_bytes_new_static("first", 5);
    g_assert_true(afl_peer_prepare("out", &(AflPeerNumbers){0}, NULL) && afl_peer_write("out", 0, content, NULL));
    for (char **path = WORDS("out/aafl", "out/aafl/queue", "out/aafl/queue/id:000000,solution"); *path; path++) {
        struct stat status;
        g_assert_cmpint(stat(*path, &status), ==, 0);
        g_assert_cmpuint(status.st_uid, ==, other);
        g_assert_cmpuint(status.st_mode & 077, ==, 0);
    }
}

static void test_an_empty_import_is_filled(void)
{
    scratch_enter();
    scratch_write("out/aafl/queue/id:000000,solution", "solution");
    scratch_write("out/main/queue/empty", "");
    scratch_write("out/main/queue/trimmed", "sol");
    g_assert_true(afl_peer_refill_import("out", 0, "out/main/queue/empty", NULL));
    g_assert_true(afl_peer_refill_import("out", 0, "out/main/queue/trimmed", NULL));
    g_autofree char *filled = afl_file_read("out/main/queue", "empty", 99, NULL);
    g_autofree char *kept = afl_file_read("out/main/queue", "trimmed", 99, NULL);
    g_assert_cmpstr(filled, ==, "solution");
    g_assert_cmpstr(kept, ==, "sol");
}

static void test_foreign_files_get_later_seconds(void)
{
    scratch_enter();
    scratch_write("sync/theirs", "x");
    g_autoptr(GBytes) content = g_bytes_new_static("y", 1);
    const char *names[] = {"theirs", "a", "b", "c"};
    for (size_t i = 1; i < G_N_ELEMENTS(names); i++) {
        g_assert_true(afl_foreign_write("sync", names[i], content, NULL));
        g_assert_cmpint(afl_file_modified("sync", names[i]), >, afl_file_modified("sync", names[i - 1]));
    }
    double written = afl_file_modified("sync", "a");
    g_assert_true(afl_foreign_write("sync", "a", content, NULL));
    g_assert_cmpfloat(afl_file_modified("sync", "a"), ==, written);
    g_assert_cmpuint(afl_file_count_inputs("sync", "."), ==, 4);
}

static void add_instance(const char *name, const char *role, bool marked)
{
    g_autofree char *setup = g_strdup_printf("# command line:\n'afl-fuzz' '%s' '%s' './target'\n", role, name);
    const char *files[] = {"fuzzer_setup", "cmdline", marked ? "is_main_node" : NULL, NULL};
    for (const char **file = files; *file; file++) {
        g_autofree char *path = g_build_filename("out", name, *file, NULL);
        scratch_write(path, setup);
    }
}

static bool allows_claim(Observer *observer)
{
    observer_refresh(observer, ignore_entry, NULL);
    return observer_allows_claim(observer);
}

static void test_main_is_claimed_only_where_harmless(void)
{
    scratch_enter();
    g_autoptr(Observer) observer = observer_new("out");
    add_instance("one", "-S", true);
    g_assert_false(allows_claim(observer)); /* its release is not known yet */
    scratch_write("out/one/fuzzer_stats", "afl_version : ++4.04c\ncommand_line : x\n");
    g_assert_true(allows_claim(observer));
    scratch_write("out/one/fuzzer_stats", "afl_version : ++5.03a\ncommand_line : x\n");
    g_assert_false(allows_claim(observer));
    add_instance("two", "-S", false);
    g_assert_false(allows_claim(observer));
    add_instance("main", "-M", true);
    g_assert_true(allows_claim(observer));
}

static void test_inputs_with_new_edges_come_first(void)
{
    scratch_enter();
    add_instance("a", "-M", true);
    add_instance("b", "-S", false);
    const char *paths[] = {"out/a/queue/id:000002,+cov", "out/b/queue/id:000000,orig:s", "out/a/queue/id:000000,orig:s",
                           "out/a/queue/id:000003",      "out/a/queue/id:000001",        NULL};
    for (const char **path = paths; *path; path++)
        scratch_write(*path, "x");
    g_autoptr(Observer) observer = observer_new("out");
    observer_refresh(observer, ignore_entry, NULL);
    double last_edge = observer->last_edge;
    scratch_write("out/b/queue/id:000001,sync:a,src:000002,+cov", "x"); /* an echo of the other instance */
    observer_refresh(observer, ignore_entry, NULL);
    g_assert_cmpfloat(observer->last_edge, ==, last_edge);

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    observer_list_inputs(observer, builder);
    g_auto(GStrv) listed = g_strv_builder_end(builder);
    g_assert_cmpuint(g_strv_length(listed), ==, 5);
    g_assert_cmpstr(listed[0], ==, paths[0]);
    g_assert_cmpstr(listed[3], ==, paths[3]);
    g_assert_cmpstr(listed[4], ==, paths[4]);
}

static void test_resume_keeps_findings(void)
{
    scratch_enter();
    scratch_write("a/queue/id:000000,orig:seed", "0");
    g_assert_false(afl_can_resume("a"));
    scratch_write("a/queue/id:000001,src:000000", "1");
    g_assert_true(afl_can_resume("a"));

    scratch_write("a/crashes/id:000000", "newer");
    scratch_write("a/crashes.earlier/id:000000", "older"); /* from a start that was killed */
    scratch_write("a/_resume/id:000001,src:000000", "1");  /* half deleted */
    g_assert_true(afl_resume_prepare("a", NULL));
    g_assert_false(afl_file_exists("a", "crashes") || afl_file_exists("a", "_resume"));
    scratch_write("a/crashes/id:000000", "newest");
    afl_resume_finish("a");
    g_assert_cmpuint(afl_file_count_inputs("a", "crashes"), ==, 3);
    g_assert_false(afl_file_exists("a", "crashes.earlier"));
}

static void test_unfinished_lines_wait(void)
{
    scratch_enter();
    scratch_write("a/aafl_receipts", "0 id:000004\n1 \n2");
    g_assert_cmpint(afl_receipts_next_number("a"), ==, 2);

    g_auto(AflConsole) console = {0};
    scratch_write("log", "Entering queue cycle 1\nEntering queue");
    afl_console_read(&console, "log");
    g_autofree char *filler = g_strnfill(2 << 20, '\n');
    g_autofree char *more = g_strconcat("Entering queue cycle 1\nEntering queue cycle 2", filler, NULL);
    scratch_write("log", more);
    afl_console_read(&console, "log");
    g_assert_cmpint(console.cycles_begun, ==, 2);
    g_autofree char *left = afl_file_read(".", "log", 99, NULL);
    g_assert_cmpstr(left, ==, "");
}

/* Notes each name, and leaves those that end in "later" for the next refresh. */
static bool note_finding(const AflFinding *finding, void *names)
{
    g_string_append_printf(names, "%s ", finding->name);
    return !g_str_has_suffix(finding->name, "later");
}

static void assert_offers(AflFindings *findings, unsigned count, const char *expected)
{
    g_autoptr(GString) names = g_string_new(NULL);
    g_assert_cmpuint(afl_findings_refresh(findings, note_finding, names), ==, count);
    g_assert_cmpstr(names->str, ==, expected);
}

static void test_findings_are_offered_until_dealt_with(void)
{
    scratch_enter();
    g_autoptr(AflFindings) crashes = afl_findings_in_output("out", AFL_CRASHES),
                           hangs = afl_findings_in_output("out", AFL_HANGS);
    assert_offers(crashes, 0, "");
    static const char *const files[] = {"out/a/cmdline",   "out/a/crashes/README.txt", "out/a/crashes/.hidden",
                                        "out/a/crashes/2", "out/a/crashes/1later",     "out/a/crashes/0",
                                        "out/a/hangs/h"};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        scratch_write(files[i], "x");
    assert_offers(crashes, 3, "0 1later 2 ");
    assert_offers(hangs, 1, "h ");
    scratch_write("out/b/cmdline", "x");
    scratch_write("out/b/crashes/0", "x");
    scratch_write("out/a/crashes/3", "x"); /* perhaps within the same time stamp */
    assert_offers(crashes, 5, "1later 3 0 ");
    g_assert_cmpint(remove("out/a/crashes/1later") + remove("out/a/crashes/2"), ==, 0);
    assert_offers(crashes, 3, "");
    scratch_write("out/a/crashes/2", "another");
    assert_offers(crashes, 4, "2 ");
    g_assert_cmpuint(afl_findings_count("out", AFL_CRASHES), ==, 4);
}

static void test_an_unchanged_folder_of_findings_is_not_read(void)
{
    scratch_enter();
    const struct utimbuf long_ago = {1000, 1000};
    g_autoptr(AflFindings) crashes = afl_findings_in_instance("a", AFL_CRASHES);
    scratch_write("a/crashes/later", "x");
    g_assert_cmpint(utime("a/crashes", &long_ago), ==, 0);
    assert_offers(crashes, 1, "later ");
    scratch_write("a/crashes/new", "x");
    g_assert_cmpint(utime("a/crashes", &long_ago), ==, 0);
    assert_offers(crashes, 1, "later ");
    g_assert_cmpint(utime("a/crashes", NULL), ==, 0);
    assert_offers(crashes, 2, "later new ");
}

static void test_a_findings_name_tells_its_signal(void)
{
    static const char *const cases[][2] = {{"id:000000,sig:11,src:000000", "SIGSEGV"},
                                           {"id:000001,sig:06", "SIGABRT"},
                                           {"id:000002,sig:00,src:000000", NULL},
                                           {"id:000003,src:000000", NULL}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *signal = afl_finding_signal(&(AflFinding){.name = cases[i][0]});
        g_assert_cmpstr(signal, ==, cases[i][1]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/queue/refresh", test_queue_reports_each_entry_once);
    g_test_add_func("/findings/refresh", test_findings_are_offered_until_dealt_with);
    g_test_add_func("/findings/unchanged", test_an_unchanged_folder_of_findings_is_not_read);
    g_test_add_func("/findings/signal", test_a_findings_name_tells_its_signal);
    g_test_add_func("/peer/numbers", test_peer_numbers_have_no_gaps);
    g_test_add_func("/peer/another-user", test_another_users_fuzzer_is_given_its_solutions);
    g_test_add_func("/peer/empty-import", test_an_empty_import_is_filled);
    g_test_add_func("/peer/foreign", test_foreign_files_get_later_seconds);
    g_test_add_func("/observer/claim", test_main_is_claimed_only_where_harmless);
    g_test_add_func("/observer/inputs", test_inputs_with_new_edges_come_first);
    g_test_add_func("/resume/findings", test_resume_keeps_findings);
    g_test_add_func("/logs/unfinished-lines", test_unfinished_lines_wait);
    return g_test_run();
}
