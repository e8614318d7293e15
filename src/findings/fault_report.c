#include "findings/fault_report.h"

#include <string.h>

#include "common/base/text.h"

typedef struct {
    const char *pattern, *kind;
} KindByText;

/* The first row that matches the kind counts. */
static const struct {
    const char *pattern;
    enum fault fault;
} faults[] = {
    {"^stack-overflow", FAULT_RECURSION},
    {"uninitialized", FAULT_UNINITIALISED},
    {"^null", FAULT_NULL},
    {"FPE|divide-by-zero", FAULT_ARITHMETIC},
    {"^(?:signed|unsigned|float-cast|pointer)-.*overflow|^(?:invalid-(?:shift|value)|misaligned|undefined)",
     FAULT_UNDEFINED},
    {"memory$|allocation-|alloc(?:array)?-overflow|KILL", FAULT_MEMORY},
    {"overflow|underflow|out-of-bounds|negative-size|overlap|poison|overwrites|smashing", FAULT_BOUNDS},
    {"use-after|free|dealloc-mismatch|type-mismatch", FAULT_LIFETIME},
    {"leak", FAULT_LEAK},
    {"timeout|hang", FAULT_TIMEOUT},
    {"exit", FAULT_EXIT},
    {"race|lock-order", FAULT_RACE},
    {"ABRT|ILL|TRAP|deadly|assertion|exception|corruption", FAULT_ABORT},
};

/* UBSan names its checks only when it is asked to. */
static const KindByText undefined_kinds[] = {
    {"^signed integer overflow|^negation of|^division of", "signed-integer-overflow"},
    {"^unsigned integer overflow", "unsigned-integer-overflow"},
    {"^division by zero", "integer-divide-by-zero"},
    {"shift", "invalid-shift"},
    {"out of bounds for type|insufficient space", "index-out-of-bounds"},
    {"misaligned", "misaligned-pointer-use"},
    {"offset|^pointer index", "pointer-overflow"},
    {"null pointer", "null-pointer-use"},
    {"outside the range of representable", "float-cast-overflow"},
    {"not a valid value", "invalid-value"},
    {"", "undefined-behavior"},
};

/* What libc and the C++ library print before they abort. */
static const KindByText abort_kinds[] = {
    {"Assertion .* failed", "failed assertion"},
    {"^\\*\\*\\* stack smashing detected", "stack smashing"},
    {"^\\*\\*\\* buffer overflow detected", "buffer overflow"},
    {"^(?:free\\(\\): )?double free", "double-free"},
    {"^(?:free|malloc|realloc|munmap_chunk|malloc_consolidate)\\(\\): |^corrupted (?:size|double)", "heap corruption"},
    {"^terminate called|terminating (?:with|due to) uncaught", "uncaught exception"},
};

static const char *kind_by_text(const KindByText *kinds, size_t count, const char *text)
{
    for (size_t i = 0; i < count; i++)
        if (text_matches(text, kinds[i].pattern))
            return kinds[i].kind;
    return NULL;
}

static enum fault fault_of(const char *kind)
{
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++)
        if (text_matches(kind, faults[i].pattern))
            return faults[i].fault;
    return FAULT_WILD;
}

static char *refined_kind(const char *kind, const char *text, const char *heading)
{
    const char *better = NULL;
    if (fault_of(kind) == FAULT_ABORT)
        better = kind_by_text(abort_kinds, G_N_ELEMENTS(abort_kinds), text);
    else if (fault_of(kind) == FAULT_WILD &&
             text_matches(heading, "address points to the zero page|\\A.*SIGSEGV on address 0x0*[[:xdigit:]]{1,3}\\b"))
        better = "null dereference";
    else if (g_str_equal(kind, "free"))
        better = "bad-free";
    else if (g_str_equal(kind, "allocation"))
        better = "allocation-size-too-big";
    else if (g_str_equal(kind, "allocator") || g_str_equal(kind, "out"))
        better = "out-of-memory";
    return g_strdup(better ? better : kind);
}

static const char *match_start(const GMatchInfo *match)
{
    int start = 0;
    g_match_info_fetch_pos(match, 0, &start, NULL);
    return g_match_info_get_string(match) + start;
}

/* Each of these returns where its kind of report starts, or NULL. */
static const char *read_fatal_error(FaultReport *report)
{
    g_autoptr(GMatchInfo) match = text_first_match(
        report->text,
        "(?:^|==\\d+== ?)(?|ERROR: LeakSanitizer: detected (memory leak)|WARNING: ThreadSanitizer: (data race)|"
        "(?:ERROR|WARNING): \\w+Sanitizer: (?!failed to)(?:attempting |requested )?([\\w-]+)|"
        "ERROR: libFuzzer: (deadly signal|timeout|out-of-memory|fuzz target \\w+)|" BACKTRACE_HEADING "([\\w-]+)|"
        "(?:Program|Thread .*) (?:received|terminated with) signal (SIG\\w+))");
    if (!g_match_info_matches(match))
        return NULL;
    g_autofree char *kind = g_match_info_fetch(match, 1);
    report->kind = refined_kind(kind, report->text, match_start(match));
    report->stack = stack_parse(match_start(match));
    return match_start(match);
}

/* UBSan may go on after an error, so its last one is the one that ended the run. */
static const char *read_undefined_behaviour(FaultReport *report)
{
    const char *start = g_strrstr(report->text, ": runtime error: ");
    if (!start)
        return NULL;
    g_autofree char *message = text_capture(start, "runtime error: (.*)");
    while (start > report->text && start[-1] != '\n')
        start--;
    g_autofree char *place = text_capture(start, "\\A(.+?:\\d+(?::\\d+)?|.*\\+0x\\w+\\)|<unknown>): runtime error: ");
    if (!place)
        return NULL;
    report->kind = g_strdup(kind_by_text(undefined_kinds, G_N_ELEMENTS(undefined_kinds), message));
    report->stack = stack_parse(start);
    g_autofree char *line = g_strconcat("#0 ?? ", place, NULL);
    StackFrame frame;
    if (report->stack->len == 0 && frame_parse(line, &frame))
        g_array_append_val(report->stack, frame);
    return start;
}

static GArray *stack_after(const char *text, const char *pattern)
{
    g_autoptr(GMatchInfo) match = text_first_match(text, pattern);
    return stack_parse(g_match_info_matches(match) ? match_start(match) : NULL);
}

FaultReport *fault_report_parse(const char *text)
{
    if (!text)
        return NULL;
    g_autoptr(FaultReport) report = g_new0(FaultReport, 1);
    report->text = g_strdup(text);
    const char *start = read_fatal_error(report);
    if (!start && !(start = read_undefined_behaviour(report)))
        return NULL;
    report->start = start - report->text;
    report->fault = fault_of(report->kind);
    report->is_assertion = g_str_equal(report->kind, "failed assertion");
    report->is_read = text_matches(start, "^READ of size|caused by a READ");
    report->is_global = strstr(start, "global variable") != NULL;
    report->freed = stack_after(start, "freed by thread");
    report->allocated = stack_after(start, "allocated by thread|is located in stack of thread|value was created by");
    return g_steal_pointer(&report);
}

void fault_report_free(FaultReport *report)
{
    if (!report)
        return;
    g_clear_pointer(&report->stack, g_array_unref);
    g_clear_pointer(&report->freed, g_array_unref);
    g_clear_pointer(&report->allocated, g_array_unref);
    g_free(report->kind);
    g_free(report->text);
    g_free(report);
}
