#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "common/base/duration.h"
#include "common/base/lists.h"
#include "findings/fault_signature.h"
#include "findings/finding_replay.h"
#include "findings/input_minimiser.h"
#include "findings/sarif.h"
#include "scratch.h"

#define ASAN(kind) "==1==ERROR: AddressSanitizer: " kind " on address 0x1\nREAD of size 1\n"
#define OVERFLOW ASAN("heap-buffer-overflow")
#define AT(function, line) "    #0 0x55 in " function " /no/such/a.c:" #line ":3\n"
#define MEMCPY "    #0 0x55 in __asan_memcpy (/h/harness+0x1) (BuildId: 0f)\n"
#define ABORT "    #0 0x7f in raise signal/../sysdeps/posix/raise.c:26:13\n    #1 0x7f (/lib/libc.so.6+0x26471)\n"
#define TWICE(text) text text

static void test_reports(void)
{
    static const struct {
        const char *text, *kind, *place;
        enum fault fault;
    } cases[] = {
        {OVERFLOW MEMCPY "    #1 0x5 in ns::copy(char const*) /a b/c.cc:12:3\n", "heap-buffer-overflow",
         "ns::copy /a b/c.cc:12", FAULT_BOUNDS},
        {"==1==ERROR: AddressSanitizer: attempting double-free on 0x1\n" AT("free", 1) AT("drop", 2), "double-free",
         "drop /no/such/a.c:2", FAULT_LIFETIME},
        {ASAN("SEGV") "==1==Hint: address points to the zero page.\n    #0 0x1  (/bin/t+0x12ab) (BuildId: 0f)\n",
         "null dereference", "t+0x12ab", FAULT_NULL},
        {"==1==WARNING: MemorySanitizer: use-of-uninitialized-value\n" AT("use", 4), "use-of-uninitialized-value",
         "use /no/such/a.c:4", FAULT_UNINITIALISED},
        {"a.c:3:9: runtime error: shift exponent 40 is too large\n" AT("shift", 3), "invalid-shift",
         "shift /no/such/a.c:3", FAULT_UNDEFINED},
        {"out\nsrc/a.c:3:9: runtime error: signed integer overflow: 1 + 2\n", "signed-integer-overflow", "? src/a.c:3",
         FAULT_UNDEFINED},
        {"==1==ERROR: LeakSanitizer: detected memory leaks\n\nDirect leak\n" AT("malloc", 1) AT("xmalloc", 2)
             AT("load", 3),
         "memory leak", "load /no/such/a.c:3", FAULT_LEAK},
        {"==1== ERROR: libFuzzer: timeout after 5 seconds\n" AT("step", 1) AT("parse", 2)
             AT("LLVMFuzzerTestOneInput", 3),
         "timeout", "parse /no/such/a.c:2", FAULT_TIMEOUT},
        {"t: a.c:7: f: Assertion `x' failed.\n==1== ERROR: libFuzzer: deadly signal\n" ABORT AT("f", 7),
         "failed assertion", "f /no/such/a.c:7", FAULT_ABORT},
        {BACKTRACE_HEADING "SIGABRT\n" ABORT AT("die", 1) AT("check.part.0", 9), "SIGABRT", "check /no/such/a.c:9",
         FAULT_ABORT},
        {"Program received signal SIGFPE, Arithmetic exception.\n#0  0x0000555 in scale (k=0) at t.c:5\n", "SIGFPE",
         "scale t.c:5", FAULT_ARITHMETIC},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(FaultReport) report = fault_report_parse(cases[i].text);
        g_autofree char *place = frame_describe(fault_place(report));
        g_assert_cmpstr(report->kind, ==, cases[i].kind);
        g_assert_cmpstr(place, ==, cases[i].place);
        g_assert_cmpint(report->fault, ==, cases[i].fault);
    }
    g_assert_null(fault_report_parse("Executed input in 1 ms\n"));
}

static Finding *add(FindingFolder *folder, const char *input, const char *text, const char *reason)
{
    g_autoptr(GBytes) bytes = g_bytes_new(input, strlen(input));
    g_autoptr(FaultReport) report = fault_report_parse(text);
    g_autoptr(GError) error = NULL;
    Finding *finding = finding_folder_add(folder, &(FailedRun){.input = bytes, .origin = "test"},
                                          &(Judgement){.report = report, .reason = reason}, NULL, &error);
    g_assert_no_error(error);
    return finding;
}

static bool are_one(const char *first, const char *second)
{
    remove_tree("f");
    g_autoptr(FindingFolder) folder = finding_folder_open("f");
    g_autoptr(Finding) a = add(folder, "a", first, NULL), b = add(folder, "b", second, NULL);
    return g_str_equal(a->id, b->id);
}

static void test_grouping(void)
{
    scratch_enter();
    g_assert_true(are_one(OVERFLOW AT("copy", 5) AT("one", 1), OVERFLOW MEMCPY AT("copy", 5) AT("two", 2)));
    g_assert_true(are_one(OVERFLOW AT("copy", 5), ASAN("SEGV") AT("copy", 5)));
    g_assert_false(are_one(OVERFLOW AT("copy", 5), OVERFLOW AT("copy", 9)));
    g_assert_false(are_one(OVERFLOW AT("copy", 5), ASAN("heap-use-after-free") AT("copy", 5)));
    g_assert_false(
        are_one(ASAN("ABRT") ABORT AT("fatal", 1) AT("one", 2), ASAN("ABRT") ABORT AT("fatal", 1) AT("two", 3)));
    g_assert_true(are_one(ASAN("stack-overflow") AT("skip", 1) TWICE(TWICE(AT("value", 2) AT("array", 3))),
                          ASAN("stack-overflow") TWICE(TWICE(AT("object", 4) AT("value", 5)))));
    g_assert_false(are_one(ASAN("stack-overflow") TWICE(TWICE(AT("read", 1))),
                           ASAN("stack-overflow") TWICE(TWICE(AT("print", 2)))));
}

static char *id_at_line(FindingFolder *folder, const char *directory, int line)
{
    g_autofree char *text = g_strdup_printf(OVERFLOW "    #0 0x55 in f %s/a.c:%d:3\n", directory, line);
    g_autoptr(Finding) finding = add(folder, text, text, NULL);
    return g_strdup(finding->id);
}

static void test_moved_lines(void)
{
    const char *directory = scratch_enter();
    g_autoptr(FindingFolder) folder = finding_folder_open("f");
    scratch_write("a.c", "{\n p[i] = 1;\n p[i] = 1;\n}\n");
    g_autofree char *first = id_at_line(folder, directory, 2), *second = id_at_line(folder, directory, 3);
    scratch_write("a.c", "{\n i++;\n    p[i] = 1;\n    p[i] = 1;\n}\n");
    g_autofree char *first_moved = id_at_line(folder, directory, 3), *second_moved = id_at_line(folder, directory, 4);
    g_assert_cmpstr(first, !=, second);
    g_assert_cmpstr(first, ==, first_moved);
    g_assert_cmpstr(second, ==, second_moved);
}

static void assert_input(const Finding *finding, const char *expected)
{
    g_autofree char *path = finding_path(finding, FINDING_INPUT), *input = read_text(path, 100);
    struct stat status;
    g_assert_cmpstr(input, ==, expected);
    g_assert_true(stat(path, &status) == 0 && (status.st_mode & 0077) == 0);
}

static void test_verdicts(void)
{
    scratch_enter();
    g_autoptr(FindingFolder) folder = finding_folder_open("f");
    g_autoptr(GBytes) input = g_bytes_new_static("doubted", 7);
    g_assert_true(pending_save("f", &(FailedRun){.input = input, .origin = "solver", .signal = SIGSEGV}, NULL));
    g_autoptr(GPtrArray) before = pending_list("f");
    g_autoptr(FailedRun) run = pending_load("f", before->pdata[0]);
    g_assert_true(g_bytes_equal(run->input, input) && run->signal == SIGSEGV);

    g_autoptr(Finding) doubted = add(folder, "doubted", OVERFLOW AT("f", 1), "it is the harness's");
    g_autoptr(GPtrArray) after = pending_list("f");
    g_assert_true(after->len == 0 && !finding_is_open(doubted));
    g_autoptr(Finding) sure = add(folder, "sure", OVERFLOW AT("f", 1), NULL);
    g_autoptr(Finding) again = add(folder, "doubted", OVERFLOW AT("f", 1), "it is the harness's");
    g_autoptr(GPtrArray) inputs = finding_inputs(again);
    g_assert_true(finding_is_open(again) && g_str_equal(sure->id, doubted->id) && again->count == 2 &&
                  inputs->len == 3);
    assert_input(again, "sure");
}

static void test_failed_save(void)
{
    scratch_enter();
    scratch_write("f", "a file");
    g_autoptr(FindingFolder) folder = finding_folder_open("f");
    g_autoptr(GBytes) input = g_bytes_new_static("a", 1);
    g_autoptr(GError) first = NULL, second = NULL;
    g_assert_false(pending_save("f", &(FailedRun){.input = input}, &first));
    g_assert_null(finding_folder_add(folder, &(FailedRun){.input = input}, &(Judgement){0}, NULL, &second));
    assert_contains(first->message, "cannot save a crash");
    assert_contains(second->message, "cannot save a finding");
}

static void add_many(int first, int count)
{
    g_autoptr(FindingFolder) folder = finding_folder_open("f");
    for (int i = first; i < first + count; i++) {
        g_autofree char *input = g_strdup_printf("%d", i);
        finding_free(add(folder, input, i % 2 ? OVERFLOW AT("odd", 1) : OVERFLOW AT("even", 2), NULL));
    }
}

static void test_concurrent_and_killed_writers(void)
{
    scratch_enter();
    pid_t writers[6];
    for (int i = 0; i < 6; i++) {
        if ((writers[i] = fork()) == 0) {
            add_many(i % 3 * 100, 100);
            _exit(0);
        }
    }
    for (int i = 0; i < 3; i++) {
        g_usleep(4000);
        kill(writers[i], SIGKILL);
    }
    for (int i = 0, status; i < 6; i++)
        g_assert_true(waitpid(writers[i], &status, 0) > 0 && (i < 3 || status == 0));
    g_assert_cmpint(rename("f", "moved"), ==, 0);
    g_autoptr(FindingFolder) folder = finding_folder_open("moved");
    g_autoptr(GPtrArray) findings = finding_folder_list(folder), files = files_below("moved");
    g_assert_cmpint(findings->len, ==, 2);
    each_of (Finding, finding, findings)
        g_assert_cmpint(finding->count, ==, 150);
    g_assert_cmpint(files->len, <, 40);
}

static void test_old_arena_finding(void)
{
    scratch_enter();
    scratch_write("f/0123456789/finding.json", "{\"id\": \"0123456789\", \"key\": \"memory copy\", \"harness\": \"h\","
                                               "\"kind\": \"heap-buffer-overflow\", \"function\": \"copy\"}");
    scratch_write("f/0123456789/report.txt", OVERFLOW AT("copy", 5));
    scratch_write("f/0123456789/input", "old");
    g_autoptr(FindingFolder) folder = finding_folder_open("f");
    g_autoptr(Finding) finding = add(folder, "new", OVERFLOW AT("copy", 5), NULL);
    g_assert_cmpstr(finding->id, ==, "0123456789");
    g_assert_cmpstr(json_text(finding->details, "harness"), ==, "h");
    assert_input(finding, "old");
}

static bool report_text(G_GNUC_UNUSED const Finding *finding, G_GNUC_UNUSED GBytes *input, FaultReport **report,
                        void *text, G_GNUC_UNUSED GError **error)
{
    *report = fault_report_parse(text);
    return true;
}

static GPtrArray *replay_as(FindingFolder *folder, const char *text)
{
    g_autoptr(GPtrArray) findings = finding_folder_list(folder);
    g_assert_true(finding_replay(folder, findings->pdata[0], &(Replayer){report_text, (char *)text, NULL, NULL}, NULL));
    return finding_folder_list(folder);
}

static void test_replay_and_sarif(void)
{
    scratch_enter();
    g_autoptr(FindingFolder) folder = finding_folder_open("f");
    finding_free(add(folder, "a", OVERFLOW AT("copy", 5), NULL));
    g_autoptr(GPtrArray) moved = replay_as(folder, OVERFLOW AT("copy", 8));
    const Finding *old = moved->pdata[0];
    g_assert_true(moved->len == 1 && old->state == FINDING_STILL_CRASHING && old->line == 8);
    g_autoptr(GPtrArray) other = replay_as(folder, ASAN("FPE") AT("scale", 20));
    g_assert_true(other->len == 2 && ((Finding *)other->pdata[0])->state == FINDING_FIXED &&
                  ((Finding *)other->pdata[1])->state == FINDING_NEW);

    g_autoptr(json_object) log = sarif_log(other, "/no");
    json_object *results = json_member(json_object_array_get_idx(json_member(log, "runs"), 0), "results");
    g_assert_cmpint(json_count(results), ==, 1);
    assert_contains(json_line(results),
                    "{\"uri\":\"such/a.c\",\"uriBaseId\":\"%SRCROOT%\"},\"region\":{\"startLine\":20");
}

static GBytes *has_marked_record(GBytes *candidate, G_GNUC_UNUSED void *data)
{
    size_t size;
    const guint8 *bytes = g_bytes_get_data(candidate, &size);
    bool fails = size > 4 && memcmp(bytes, "HD", 2) == 0 && (size_t)(bytes[2] | bytes[3] << 8) == size - 4 &&
                 memchr(bytes + 4, '!', size - 4);
    return fails ? g_bytes_ref(candidate) : NULL;
}

static void test_minimiser_lowers_lengths(void)
{
    guint8 bytes[304] = {'H', 'D', 300 & 255, 300 >> 8};
    memset(bytes + 4, 'x', 300);
    bytes[170] = '!';
    g_autoptr(GBytes) input = g_bytes_new(bytes, sizeof bytes);
    g_autoptr(GBytes) small = input_minimise(input, seconds_now() + 60, has_marked_record, NULL);
    g_assert_cmpmem(g_bytes_get_data(small, NULL), g_bytes_get_size(small), "HD\1\0!", 5);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/findings/reports", test_reports);
    g_test_add_func("/findings/grouping", test_grouping);
    g_test_add_func("/findings/moved-lines", test_moved_lines);
    g_test_add_func("/findings/verdicts", test_verdicts);
    g_test_add_func("/findings/failed-save", test_failed_save);
    g_test_add_func("/findings/concurrent-and-killed-writers", test_concurrent_and_killed_writers);
    g_test_add_func("/findings/old-arena-finding", test_old_arena_finding);
    g_test_add_func("/findings/replay-and-sarif", test_replay_and_sarif);
    g_test_add_func("/findings/minimiser-lowers-lengths", test_minimiser_lowers_lengths);
    return g_test_run();
}
