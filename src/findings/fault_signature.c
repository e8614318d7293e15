#include "findings/fault_signature.h"

#include <inttypes.h>
#include <string.h>

#include "common/base/files.h"
#include "common/base/text.h"

#define MOST_SOURCE_BYTES (64 << 20)
#define LEAST_REPEATS 3 /* of a function in the stack, to be part of a recursion */

/* Whether a bad index meets a red zone, an unmapped page or page zero is chance, so these are one class. */
static const char *const classes[] = {
    [FAULT_BOUNDS] = "memory",
    [FAULT_NULL] = "memory",
    [FAULT_WILD] = "memory",
    [FAULT_LIFETIME] = "lifetime",
    [FAULT_ABORT] = "abort",
    [FAULT_ARITHMETIC] = "arithmetic",
    [FAULT_RECURSION] = "recursion",
    [FAULT_LEAK] = "leak",
    [FAULT_TIMEOUT] = "timeout",
    [FAULT_MEMORY] = "out-of-memory",
    [FAULT_EXIT] = "exit",
    [FAULT_UNDEFINED] = "undefined",
    [FAULT_UNINITIALISED] = "uninitialised",
    [FAULT_RACE] = "race",
};

/* A function that only gives up, allocates or copies for its callers says nothing of which of them is wrong. */
static bool is_wrapper(const FaultReport *report, guint index)
{
    const char *function = frame_at(report->stack, index)->function;
    if (report->fault == FAULT_ABORT || report->fault == FAULT_EXIT)
        return text_matches(function, "(?i)(?:^|_|::)(?:die|fatal|panic|abort|assert(?:ion)?|unreachable)"
                                      "(?:_?(?:err|error|fail|failed|failure|handler|message|msg|expr))*$");
    return index > 0 && text_matches(function, "(?i)(?:alloc0?|allocate|strn?dup|mem(?:dup|cpy|move)|^xfree)$");
}

static bool is_own(const StackFrame *frame)
{
    return !frame->is_runtime && !frame->is_harness;
}

static guint count_calls(const GArray *stack, const StackFrame *frame)
{
    guint count = 0;
    for (guint i = 0; i < stack->len; i++) {
        const StackFrame *other = frame_at(stack, i);
        count += frame->function ? other->function == frame->function
                                 : other->module == frame->module && other->offset == frame->offset;
    }
    return count;
}

static bool is_in_cycle(const GArray *stack, const StackFrame *frame)
{
    return is_own(frame) && count_calls(stack, frame) >= LEAST_REPEATS;
}

/* libFuzzer takes one sample of a slow run. Only the call that the harness made is sure to be in every such sample. */
static const StackFrame *entry_of(const GArray *stack)
{
    const StackFrame *entry = NULL;
    for (guint i = 0; i < stack->len; i++) {
        const StackFrame *frame = frame_at(stack, i);
        if (entry && (frame->is_harness || text_matches(frame->function, "^(?:LLVMFuzzerTestOneInput|main)$")))
            break;
        entry = is_own(frame) ? frame : entry;
    }
    return entry;
}

const StackFrame *fault_place(const FaultReport *report)
{
    const GArray *stack = report->stack;
    if (g_str_equal(report->kind, "timeout") && entry_of(stack))
        return entry_of(stack);
    for (guint i = 0; report->fault == FAULT_RECURSION && i < stack->len; i++)
        if (is_in_cycle(stack, frame_at(stack, i)))
            return frame_at(stack, i);
    const StackFrame *wrapper = NULL, *harness = NULL;
    for (guint i = 0; i < stack->len; i++) {
        const StackFrame *frame = frame_at(stack, i);
        if (is_own(frame) && !is_wrapper(report, i))
            return frame;
        wrapper = !wrapper && is_own(frame) ? frame : wrapper;
        harness = !harness && !frame->is_runtime && frame->is_harness ? frame : harness;
    }
    return wrapper ? wrapper : harness;
}

static char *key_at(const FaultReport *report, const StackFrame *frame)
{
    if (!frame)
        return g_strjoin(" ", classes[report->fault], report->kind, NULL);
    const char *path = frame->file ? frame->file : frame->module;
    g_autofree char *name = frame->function ? g_strdup(frame->function) : g_path_get_basename(path ? path : "?");
    return g_strjoin(" ", classes[report->fault], name, NULL);
}

char *fault_key(const FaultReport *report)
{
    return key_at(report, fault_place(report));
}

static char *without_spaces(const char *start, const char *end)
{
    GString *text = g_string_new(NULL);
    for (; start < end; start++)
        if (!g_ascii_isspace(*start))
            g_string_append_c(text, *start);
    return g_string_free(text, false);
}

/* A hash of the line's text, and of how many equal lines precede it in its function. NULL without the source. */
static char *hash_line(const char *file, int number)
{
    g_autofree char *path = g_path_is_absolute(file) ? real_path(file) : NULL;
    g_autofree char *source = path ? read_text(path, MOST_SOURCE_BYTES) : NULL;
    const char *line = source, *function = source;
    for (int i = 1; line && i < number; i++) {
        function = *line == '}' ? line : function;
        line = strchr(line, '\n');
        line = line ? line + 1 : NULL;
    }
    if (!line || !*line)
        return NULL;
    g_autofree char *text = without_spaces(line, strchrnul(line, '\n'));
    unsigned equals = 0;
    for (const char *other = function; other < line; other = strchr(other, '\n') + 1) {
        g_autofree char *other_text = without_spaces(other, strchr(other, '\n'));
        equals += g_str_equal(other_text, text);
    }
    g_autofree char *hash = sha256_of_bytes(text, strlen(text));
    return g_strdup_printf("%.12s.%u", hash, equals);
}

/* Thousands of crashes have one place, so its source is read once for each build. */
static const char *line_identity(const StackFrame *frame, const char *build)
{
    static GHashTable *known;
    if (!known)
        known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autofree char *place = g_strdup_printf("%s %s:%d", build ? build : "", frame->file, frame->line);
    if (!build || !g_hash_table_contains(known, place))
        g_hash_table_insert(known, g_strdup(place), hash_line(frame->file, frame->line));
    return g_hash_table_lookup(known, place);
}

static void add_exact_place(GPtrArray *signatures, const char *key, const StackFrame *place, const char *build)
{
    if (!place->file || !place->line) {
        g_ptr_array_add(signatures, g_strdup_printf("%s +0x%" PRIx64, key, place->offset));
        return;
    }
    g_autofree char *file = g_path_get_basename(place->file);
    const char *identity = line_identity(place, build);
    if (!identity) {
        g_ptr_array_add(signatures, g_strdup_printf("%s %s:%d", key, file, place->line));
        return;
    }
    g_ptr_array_add(signatures, g_strdup_printf("%s %s %s", key, file, identity));
    /* The source may be edited while the same build still runs. */
    if (build)
        g_ptr_array_add(signatures, g_strdup_printf("%s %s:%d in %.16s", key, file, place->line, build));
}

/* Where a recursion is cut off is chance, and inputs mix its cycles, so each function in it stands for the bug. */
static void add_cycle(GPtrArray *signatures, const FaultReport *report)
{
    const GArray *stack = report->stack;
    for (guint i = stack->len / 2; i < stack->len; i++) {
        const StackFrame *frame = frame_at(stack, i);
        if (!is_in_cycle(stack, frame))
            continue;
        g_autofree char *key = key_at(report, frame);
        g_autofree char *signature =
            frame->function ? g_strdup(key) : g_strdup_printf("%s +0x%" PRIx64, key, frame->offset);
        if (!g_ptr_array_find_with_equal_func(signatures, signature, g_str_equal, NULL))
            g_ptr_array_add(signatures, g_steal_pointer(&signature));
    }
    g_ptr_array_sort(signatures, text_compare_pointed);
}

GPtrArray *fault_signatures(const FaultReport *report, const char *build)
{
    GPtrArray *signatures = g_ptr_array_new_with_free_func(g_free);
    if (report->fault == FAULT_RECURSION)
        add_cycle(signatures, report);
    if (signatures->len > 0)
        return signatures;
    const StackFrame *place = fault_place(report);
    g_autofree char *key = key_at(report, place);
    /* The line at which a loop is interrupted is chance too. */
    if (!place || report->fault == FAULT_TIMEOUT)
        g_ptr_array_add(signatures, g_steal_pointer(&key));
    else
        add_exact_place(signatures, key, place, build);
    return signatures;
}
