#include "llm/harnesses/harness_review.h"

#include <string.h>

#include "common/base/files.h"
#include "common/base/text.h"
#include "harness/records/arena_finding.h"
#include "llm/harnesses/harness_prompt.h"
#include "llm/harnesses/single_question.h"

#define MOST_FILE_BYTES (64 << 20)
#define HARNESS_BYTES 60000
#define INPUT_BYTES 256
#define FAULT_LINES 12
#define REASON_CHARACTERS 300

/* A generated harness's helpers are the same for every library. */
static void set_harness(json_object *values, const char *source)
{
    g_autofree char *short_form =
        g_regex_replace_literal(text_regex("(?s)^/\\* The helpers' own branches.*?attribute pop\\n#endif\\n"), source,
                                -1, 0, "/* Helpers that draw values from the input are left out here. */\n", 0, NULL);
    g_autoptr(GString) clipped = g_string_new(NULL);
    append_clipped(clipped, short_form, HARNESS_BYTES);
    json_set_text(values, "harness", clipped->str);
}

static void set_crash(json_object *values, const ReadableFiles *readable, ArenaFinding *finding, const char *directory,
                      const char *source_path, const char *source)
{
    g_autofree char *report_path = path_join(directory, "report.txt"), *input_path = path_join(directory, "input");
    g_autofree char *report = read_text(report_path, MOST_FILE_BYTES);
    g_autofree char *said = prompt_diagnostics(readable, report ? report : "", source_path, source);
    g_autoptr(GBytes) input = read_bytes(input_path, MOST_FILE_BYTES);
    g_autoptr(GString) hex = g_string_new(NULL), place = g_string_new(NULL);
    for (size_t i = 0; input && i < MIN(g_bytes_get_size(input), INPUT_BYTES); i++)
        g_string_append_printf(hex, "%02x", ((const guint8 *)g_bytes_get_data(input, NULL))[i]);
    g_autofree char *file = path_join(json_text(readable->build, "tree"), finding->file);
    int64_t line = finding->line;
    readable_append_lines(readable, file, line - FAULT_LINES, line + FAULT_LINES / 2, place);
    json_set_text(values, "kind", finding->kind);
    json_set_text(values, "function", finding->function);
    json_set_integer(values, "input_bytes", finding->input_bytes);
    json_set_text(values, "report", said);
    json_set_text(values, "input", hex->str);
    json_set_text(values, "place", place->str);
}

static json_object *verdict_in(const char *answer)
{
    json_object *done = json_object_new_object();
    g_autofree char *reason = text_capture(answer, "(?i)^[*`# ]*REJECT[*`]*:[*` ]*(\\w[^\\r\\n]*)");
    bool accepts = text_matches(answer, "(?i)^[*`# ]*ACCEPT[*`.]*(:.*|\\s*)$");
    json_set_text(done, "verdict", reason && !accepts ? "reject" : accepts && !reason ? "accept" : "none");
    g_autofree char *start =
        reason && !accepts ? g_utf8_substring(reason, 0, MIN(g_utf8_strlen(reason, -1), REASON_CHARACTERS)) : NULL;
    json_set_text(done, "reason", start);
    return done;
}

json_object *llm_review(json_object *request, Llm *llm, G_GNUC_UNUSED const Settings *settings, GError **error)
{
    g_autoptr(Harness) harness = harness_from_json(json_member(request, "record"));
    g_autoptr(ArenaFinding) finding =
        json_member(request, "finding") ? arena_finding_from_json(json_member(request, "finding")) : NULL;
    g_autoptr(ReadableFiles) readable = readable_files_open(json_text(request, "build_directory"), error);
    if (!readable)
        return NULL;
    /* A finding keeps the harness as it was then. */
    g_autofree char *directory =
        finding ? arena_finding_path(finding, json_text(request, "run_directory"), NULL) : NULL;
    g_autofree char *source = finding ? NULL : read_text(harness->source, MOST_FILE_BYTES);
    for (char **name = WORDS("harness.c", "harness.cc"); finding && !source && *name; name++) {
        g_autofree char *path = path_join(directory, *name);
        source = read_text(path, MOST_FILE_BYTES);
    }
    if (!source)
        return verdict_in("");
    const Function *target = api_function(readable->api, harness->target_id);
    g_autofree char *declarations = target ? prompt_declarations(readable, target) : NULL;
    g_autoptr(json_object) values = json_object_new_object();
    json_set_text(values, "target", harness->target);
    json_set_text(values, "declarations", declarations);
    set_harness(values, source);
    if (finding)
        set_crash(values, readable, finding, directory, harness->source, source);
    g_autofree char *answer =
        ask_single_question(llm, request, finding ? "review-finding" : "review-harness", values, error);
    return answer ? verdict_in(answer) : NULL;
}
