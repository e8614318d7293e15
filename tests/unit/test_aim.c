/* The patches and names that --address takes, and the ways that lead there. */
#include "common/config/patch_file.h"
#include "engine/aim/aim_goals.h"
#include "engine/aim/flow_graph.h"
#include "scratch.h"

#define PATCH "fix.patch"
#define HEAD "--- a/p.c\n+++ b/p.c\n"
#define HUNK "@@ -1 +1 @@\n-a\n+b\n"

static char *lines_of(const char *patch, GError **error)
{
    g_assert_true(g_file_set_contents(PATCH, patch, -1, NULL));
    g_auto(GStrv) lines = patch_changed_lines(PATCH, error);
    return lines ? g_strjoinv(" ", lines) : NULL;
}

static void test_patches(void)
{
    scratch_enter();
    static const char *const cases[][2] = {
        {HEAD "@@ -3,3 +3,4 @@ int f(void)\n a\n-b\n+c\n+d\n e\n", "b/p.c:4 b/p.c:5"},
        {"\xef\xbb\xbf--- p.c\t2024-01-02 10:00\r\n+++ p.c\t2024-01-02 11:00\r\n@@ -1 +1 @@\r\n-a\r\n+b\r\n", "p.c:1"},
        {"--- p.c  2024-01-02 10:00\n+++ my p.c  2024-01-02 11:00\n@@ -1 +1 @@\n-a\n+b", "my p.c:1"},
        {"\033[1m--- a/p.c\033[m\n\033[1m+++ b/p.c\033[m\n\033[36m@@ -1 +1 @@\033[m\n\033[31m-a\033[m\n\033[32m+b\n",
         "b/p.c:1"},
        {"Subject: [PATCH] x\n\n+ one\n---\n p.c | 1 +\n\n" HEAD "@@ -7,3 +7,4 @@\n a\n\n+b\n c\n-- \n2.39\n",
         "b/p.c:9"},
        {"--- \"a/\\303\\244.c\"\n+++ \"b/\\303\\244.c\"\n@@ -0,0 +1 @@\n+a\n\\ No newline at end of file\n",
         "b/\303\244.c:1"},
        {HEAD "@@ -4,3 +4,2 @@\n a\n-b\n c\n@@ -20 +18,0 @@\n-d\n", "b/p.c:5+ b/p.c:19+"},
        {HEAD "@@ -1,2 +1,2 @@\n--- a\n+++ b\n c\n--- a/gone.c\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n", "b/p.c:1"},
        {"--- p.c\n+++ p.c.new\n" HUNK, "p.c:1"},
        {"--- lib/p.c.orig\n+++ lib/p.c\n" HUNK, "./lib/p.c:1"},
        {"--- ../lib/p.c\n+++ ../lib/p.c~\n" HUNK, "./lib/p.c:1"},
        {"--- /src/p.c\n+++ /src/p.c.new\n" HUNK, "/src/p.c:1"},
        {"--- /tmp/old/lib/p.c\n+++ /tmp/new/lib/p.c\n" HUNK, "./lib/p.c:1"},
        {"--- a/p.c\n+++ b/lib/p.cc\n" HUNK, "b/lib/p.cc:1"},
        /* The second patch of a series moves, and partly replaces, the lines of the first. */
        {HEAD "@@ -9,0 +10,2 @@\n+a\n+b\n@@ -27,0 +30 @@\n+c\n" HEAD
              "@@ -0,0 +1,2 @@\n+x\n+y\n@@ -10,2 +12 @@\n-a\n b\n",
         "b/p.c:1 b/p.c:2 b/p.c:12+ b/p.c:31"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *lines = lines_of(cases[i][0], NULL);
        g_assert_cmpstr(lines, ==, cases[i][1]);
    }
}

static void test_bad_patches(void)
{
    scratch_enter();
    static const char *const cases[][2] = {
        {"", "no unified diff"},
        {"1c1\n< a\n---\n> b\n", "no unified diff"},
        {HEAD "@@ -1,2 +1,3 @@\n a\nwrapped\n+b\n c\n", "line 5 of"},
        {HEAD "@@ -1,2 +1,5 @@\n a\n+b", "ends inside a hunk"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GError *error = NULL;
        g_assert_null(lines_of(cases[i][0], &error));
        assert_usage_error(&error, cases[i][1]);
    }
}

static void test_function_names(void)
{
    const char *method = "bool ns::Reader<int>::parse<char>(ns::header const&)";
    g_assert_true(function_has_name("parse", "parse") && function_has_name("parse.part.0", "parse"));
    g_assert_true(function_has_name(method, "parse") && function_has_name(method, "Reader<int>::parse"));
    g_assert_false(function_has_name("parse_all", "parse") || function_has_name("reparse", "parse"));
    g_assert_false(function_has_name(method, "header") || function_has_name("ns::f(int)", "ns"));
    g_assert_false(function_has_name(method, "Reader") || function_has_name(NULL, "f"));
}

#ifdef __x86_64__
/* Each is a branch around a call, and then a return. */
#define GATE(name, callee)                                                                                             \
    ".type " name ", @function\n" name ": test %edi, %edi\njne 1f\ncall " callee "\n1: ret\n.size " name ", . - " name \
    "\n"
__asm__(".pushsection .text\n" GATE("gate_that_aborts", "abort@PLT")
            GATE("gate_that_prints", "puts@PLT") ".popsection");

static bool call_leads_on(const FlowGraph *graph, const Module *module, const char *gate)
{
    enum { CALL_OFFSET = 4, RETURN_OFFSET = 9 };
    const Symbol *symbol = (const Symbol *)module->functions->data;
    while (!g_str_equal(symbol->name, gate))
        symbol++;
    uint32_t call = flow_graph_find(graph, place_in(module, symbol->address + CALL_OFFSET));
    g_assert_cmpuint(call, !=, FLOW_NONE);
    g_autoptr(GArray) starts = g_array_append_val(g_array_new(false, false, sizeof call), call);
    g_autofree uint32_t *origins = NULL, *distances = flow_graph_distances_from(graph, starts, &origins);
    return distances[flow_graph_find(graph, place_in(module, symbol->address + RETURN_OFFSET))] == 0;
}

static void test_no_way_leads_through_abort(void)
{
    Modules *modules = modules_new();
    const Module *module = modules_open(modules, "/proc/self/exe");
    FlowGraph *graph = flow_graph_new(modules->list);
    g_assert_true(call_leads_on(graph, module, "gate_that_prints"));
    g_assert_false(call_leads_on(graph, module, "gate_that_aborts"));
    flow_graph_free(graph);
    modules_free(modules);
}
#endif

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/aim/patches", test_patches);
    g_test_add_func("/aim/bad-patches", test_bad_patches);
    g_test_add_func("/aim/function-names", test_function_names);
#ifdef __x86_64__
    g_test_add_func("/aim/abort", test_no_way_leads_through_abort);
#endif
    return g_test_run();
}
