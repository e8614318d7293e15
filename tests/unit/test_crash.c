#include "common/base/lists.h"
#include "findings/fault_signature.h"
#include "harness/vet/harness_crash.h"

#define OVERFLOW "==1==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x1\nREAD of size 1\n"
#define FRAME(function, file) "    #0 0x55 in " function " /w/src/p/" file ":12:3\n"
#define MEMCPY "    #0 0x55 in __asan_memcpy (/h/harness+0x1)\n"
#define HARNESS "    #9 0x55 in call_parse /h/harness.c:40:5\n"

static Crash *parse(const char *report)
{
    g_autoptr(json_object) build = json_tokener_parse("{\"work\": \"/w\", \"tree\": \"/w/src/p\"}");
    return crash_parse(report, build, WORDS("/h/harness.c"));
}

static void test_parties(void)
{
    g_autoptr(Crash) crash = parse(OVERFLOW MEMCPY FRAME("ns::copy(char const*)", "a.cc") FRAME("parse", "a.cc") HARNESS
                                   "\nallocated by thread T0 here:\n"
                                   "    #1 0x55 in fuzz_allocate /h/harness.c:9:1\n" HARNESS);
    g_assert_true(crash->report->fault == FAULT_BOUNDS && crash->report->is_read && crash->owner == PARTY_HARNESS &&
                  crash->is_single);
    g_assert_cmpstr(stack_innermost(crash->stack, PARTY_LIBRARY)->function, ==, "ns::copy");
    g_assert_cmpstr(stack_entry(crash->stack)->function, ==, "parse");
    g_assert_null(parse("Executed input in 1 ms\n"));
}

static void test_place_is_in_what_was_built(void)
{
    static const char *const cases[][2] = {
        {OVERFLOW MEMCPY FRAME("copy", "a.c") FRAME("parse", "a.c") HARNESS, "memory copy"},
        {OVERFLOW FRAME("hit", "tests/hit_test.c") HARNESS, "memory hit"},
        {OVERFLOW FRAME("strtol", "a.c") FRAME("parse", "a.c") HARNESS, "memory strtol"},
        {OVERFLOW "    #0 0x55 in inflate /usr/src/inflate.c:1\n" FRAME("parse", "a.c") HARNESS, "memory parse"},
        {OVERFLOW MEMCPY HARNESS, "memory call_parse"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Crash) crash = parse(cases[i][0]);
        g_autofree char *key = fault_key(crash->report);
        g_assert_cmpstr(key, ==, cases[i][1]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/crash/parties", test_parties);
    g_test_add_func("/crash/place", test_place_is_in_what_was_built);
    return g_test_run();
}
