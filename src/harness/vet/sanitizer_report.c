#include "harness/vet/sanitizer_report.h"

#include <string.h>

#include "common/base/files.h"
#include "common/base/text.h"
#include "harness/library/source_tree.h"

static const struct {
    const char *pattern;
    enum fault fault;
} faults[] = {
    {"^stack-overflow", FAULT_RECURSION},
    {"overflow|underflow|negative-size|overlap|poison|overwrites", FAULT_BOUNDS},
    {"use-after|free|mismatch", FAULT_LIFETIME},
    {"leak", FAULT_LEAK},
    {"timeout", FAULT_TIMEOUT},
    {"memory|allocation", FAULT_MEMORY},
    {"exited", FAULT_EXIT},
    {"FPE", FAULT_ARITHMETIC},
    {"ABRT|ILL|TRAP|deadly", FAULT_ABORT},
};

/* The first stack after `start`. */
static GArray *read_stack(const char *start, const json_object *build, char *const *harness_files)
{
    GArray *stack = g_array_new(false, false, sizeof(Frame));
    g_autofree char *lines = text_capture(start, "((?:^ +#\\d+ .*\n)+)");
    text_each_match (match, lines, "^ +#\\d+ 0x\\w+ in (.+?) (/.+?):(\\d+):?(\\d*)$") {
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        g_autofree char *file = g_canonicalize_filename(parts[2], "/"),
                        *function = text_capture(parts[1], "^((?:\\(anonymous namespace\\)|[^(])+)");
        bool is_built = path_within(file, json_text(build, "work")) != NULL;
        enum party party =
            g_strv_contains((const char *const *)harness_files, file) || (is_built && tree_is_auxiliary(build, file))
                ? PARTY_HARNESS
            : is_built ? PARTY_LIBRARY
                       : PARTY_NOBODY;
        Frame frame = {g_intern_string(function ? function : parts[1]), g_intern_string(file),
                       (int)g_ascii_strtoll(parts[3], NULL, 10), (int)g_ascii_strtoll(parts[4], NULL, 10), party};
        if (party != PARTY_NOBODY)
            g_array_append_val(stack, frame);
    }
    return stack;
}

static void find_owner(Crash *crash, const json_object *build, char *const *harness_files)
{
    g_autofree char *origin =
        text_capture(crash->report, "(?s)(?:allocated by thread|is located in stack of thread)(.*)");
    g_autoptr(GArray) stack = read_stack(origin, build, harness_files);
    const Frame *frames = (Frame *)stack->data;
    if (origin)
        crash->owner = stack->len ? frames[0].party : PARTY_HARNESS;
    else
        crash->owner = strstr(crash->report, "global variable") ? PARTY_LIBRARY : PARTY_NOBODY;
    crash->is_single = stack->len > 1 && g_str_equal(frames[0].function, "fuzz_allocate") &&
                       g_str_has_prefix(frames[1].function, "call_");
}

Crash *crash_parse(const char *report, const json_object *build, char *const *harness_files)
{
    g_autofree char *kind = text_capture(
        report,
        "ERROR: (?|LeakSanitizer: detected (memory leak)|AddressSanitizer: (?:attempting |requested )?([\\w-]+)|"
        "libFuzzer: (deadly signal|timeout|out-of-memory|fuzz target \\w+))");
    if (!kind)
        return NULL;
    Crash *crash = g_new0(Crash, 1);
    crash->report = g_strdup(report);
    crash->fault = strstr(report, "address points to the zero page") ? FAULT_NULL : FAULT_WILD;
    for (size_t i = G_N_ELEMENTS(faults); i > 0; i--)
        crash->fault = text_matches(kind, faults[i - 1].pattern) ? faults[i - 1].fault : crash->fault;
    crash->is_assertion = crash->fault == FAULT_ABORT && text_matches(report, "Assertion .* failed");
    crash->is_read = text_matches(report, "^READ of size");
    crash->kind = g_strdup(crash->is_assertion          ? "failed assertion"
                           : crash->fault == FAULT_NULL ? "null dereference"
                                                        : kind);
    crash->stack = read_stack(strstr(report, "ERROR: "), build, harness_files);
    crash->freed = read_stack(strstr(report, "freed by thread"), build, harness_files);
    find_owner(crash, build, harness_files);
    return crash;
}

void crash_free(Crash *crash)
{
    if (!crash)
        return;
    g_array_unref(crash->stack);
    g_array_unref(crash->freed);
    g_free(crash->kind);
    g_free(crash->report);
    g_free(crash);
}

const Frame *stack_innermost(const GArray *stack, enum party party)
{
    for (guint i = 0; i < stack->len; i++)
        if (g_array_index(stack, Frame, i).party == party)
            return &g_array_index(stack, Frame, i);
    return NULL;
}

const Frame *stack_entry(const GArray *stack)
{
    for (guint i = stack->len; i > 0; i--)
        if (g_array_index(stack, Frame, i - 1).party == PARTY_LIBRARY)
            return &g_array_index(stack, Frame, i - 1);
    return NULL;
}

/* Where an endless recursion is cut off is chance; the first name in its cycle is not. */
static const char *cycle_of(const GArray *stack)
{
    const char *first = NULL;
    for (guint i = stack->len / 2; i < stack->len; i++)
        if (!first || strcmp(g_array_index(stack, Frame, i).function, first) < 0)
            first = g_array_index(stack, Frame, i).function;
    return first;
}

char *crash_key(const Crash *crash, GHashTable *public_names)
{
    static const char *const classes[] = {"memory",    "memory", "memory",  "memory",        "abort", "arithmetic",
                                          "recursion", "leak",   "timeout", "out-of-memory", "exit"};
    const Frame *top =
        crash->fault == FAULT_TIMEOUT ? stack_entry(crash->stack) : stack_innermost(crash->stack, PARTY_LIBRARY);
    if (!top || crash->fault == FAULT_RECURSION)
        return g_strjoin(" ", classes[crash->fault], top ? cycle_of(crash->stack) : NULL, NULL);
    const Frame *caller = top != stack_entry(crash->stack) ? top + 1 : NULL;
    bool tells = caller && !g_hash_table_contains(public_names, top->function) &&
                 !g_hash_table_contains(public_names, caller->function) && caller->function != top->function;
    return g_strjoin(" ", classes[crash->fault], top->function, tells ? caller->function : NULL, NULL);
}
