#include "harness/vet/harness_crash.h"

#include "common/base/files.h"
#include "common/base/text.h"

/* Marks the frames, and returns those of the two parties. */
static GArray *assign_frames(GArray *stack, const json_object *build, char *const *harness_files)
{
    GArray *known = g_array_new(false, false, sizeof(StackFrame));
    for (guint i = 0; i < stack->len; i++) {
        StackFrame *frame = frame_at(stack, i);
        g_autofree char *file = frame->file && frame->function ? g_canonicalize_filename(frame->file, "/") : NULL;
        /* An explorer's allocators only pass the library's requests on. */
        frame->is_harness = file && !text_matches(frame->function, "^(fuzz_own_)?(malloc|calloc|realloc|strdup)$") &&
                            g_strv_contains((const char *const *)harness_files, file);
        frame->is_runtime = !frame->is_harness && !(file && path_within(file, json_text(build, "work")));
        if (!frame->is_runtime)
            g_array_append_vals(known, frame, 1);
    }
    return known;
}

static enum party party_of(const StackFrame *frame)
{
    return frame->is_harness ? PARTY_HARNESS : PARTY_LIBRARY;
}

Crash *crash_parse(const char *text, const json_object *build, char *const *harness_files)
{
    FaultReport *report = fault_report_parse(text);
    if (!report)
        return NULL;
    Crash *crash = g_new0(Crash, 1);
    crash->report = report;
    crash->stack = assign_frames(report->stack, build, harness_files);
    crash->freed = assign_frames(report->freed, build, harness_files);
    g_autoptr(GArray) allocated = assign_frames(report->allocated, build, harness_files);
    /* Memory that neither party allocated is libFuzzer's copy of the input. */
    if (report->allocated->len > 0)
        crash->owner = allocated->len ? party_of(frame_at(allocated, 0)) : PARTY_HARNESS;
    else
        crash->owner = report->is_global ? PARTY_LIBRARY : PARTY_NOBODY;
    crash->is_single = allocated->len > 1 && g_str_equal(frame_at(allocated, 0)->function, "fuzz_allocate") &&
                       g_str_has_prefix(frame_at(allocated, 1)->function, "call_");
    crash->is_underflow = text_matches(text, "is located \\d+ bytes (to the left of|before)|underflows this variable");
    crash->is_terminated = text_matches(text, "^aafl: the memory before that address ends in a zero$");
    return crash;
}

void crash_free(Crash *crash)
{
    if (!crash)
        return;
    g_array_unref(crash->stack);
    g_array_unref(crash->freed);
    fault_report_free(crash->report);
    g_free(crash);
}

const StackFrame *stack_innermost(const GArray *stack, enum party party)
{
    for (guint i = 0; i < stack->len; i++)
        if (party_of(frame_at(stack, i)) == party)
            return frame_at(stack, i);
    return NULL;
}

const StackFrame *stack_entry(const GArray *stack)
{
    for (guint i = stack->len; i > 0; i--)
        if (party_of(frame_at(stack, i - 1)) == PARTY_LIBRARY)
            return frame_at(stack, i - 1);
    return NULL;
}
