#include "findings/sarif.h"

#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/base/text.h"

#define ROOT_NAME "%SRCROOT%"

static void set_message(json_object *object, const char *key, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    json_set_text(json_map(object, key), "text", valid);
}

static void set_place(json_object *location, const char *file, int line, int column, const char *root)
{
    json_object *physical = json_map(location, "physicalLocation"), *artifact = json_map(physical, "artifactLocation");
    const char *relative = g_path_is_absolute(file) ? path_within(file, root) : file;
    g_autofree char *escaped = g_uri_escape_string(relative ? relative : file, "/", false);
    g_autofree char *uri = g_strconcat(relative ? "" : "file://", escaped, NULL);
    json_set_text(artifact, "uri", uri);
    if (relative)
        json_set_text(artifact, "uriBaseId", ROOT_NAME);
    json_set_integer(json_map(physical, "region"), "startLine", MAX(line, 1));
    if (column > 0)
        json_set_integer(json_map(physical, "region"), "startColumn", column);
}

static size_t rule_index(json_object *rules, const char *id, const Finding *finding)
{
    json_each (known, rules)
        if (g_str_equal(json_text(known, "id"), id))
            return known_index;
    json_object *rule = json_append_map(rules);
    g_autofree char *description = g_strdup_printf("Fuzzing found an input that ends in: %s.", finding->kind);
    json_set_text(rule, "id", id);
    set_message(rule, "shortDescription", finding->kind);
    set_message(rule, "fullDescription", description);
    set_message(rule, "help", "`aafl findings show ID` gives the report, the input and the command that replays it.");
    json_append_text(json_list(json_map(rule, "properties"), "tags"), "fuzzing");
    return json_count(rules) - 1;
}

static void add_stack(json_object *result, const Finding *finding, const char *root)
{
    json_object *frames = json_list(json_append_map(json_list(result, "stacks")), "frames");
    each_of (char, text, finding->stack) {
        json_object *location = json_map(json_append_map(frames), "location");
        g_autofree char *line = g_strconcat("#0 ", text, NULL);
        StackFrame frame;
        set_message(location, "message", text);
        if (frame_parse(line, &frame) && frame.file && frame.line)
            set_place(location, frame.file, frame.line, 0, root);
    }
}

static void add_result(json_object *run, json_object *rules, const Finding *finding, const char *root)
{
    json_object *result = json_append_map(json_list(run, "results"));
    g_autofree char *rule = text_slug(finding->kind), *title = finding_title(finding);
    g_autofree char *input = finding_path(finding, FINDING_INPUT);
    g_autoptr(GString) message = g_string_new(NULL);
    g_string_printf(message, "%s (finding %s).", title, finding->id);
    if (finding->reason)
        g_string_append_printf(message, " It is unconfirmed: %s.", finding->reason);
    /* Square brackets would start a link, and braces a placeholder. */
    g_string_replace(message, "[", "\\[", 0);
    g_string_replace(message, "]", "\\]", 0);
    g_string_replace(message, "{", "{{", 0);
    g_string_replace(message, "}", "}}", 0);
    json_set_text(result, "ruleId", rule);
    json_set_integer(result, "ruleIndex", (int64_t)rule_index(rules, rule, finding));
    json_set_text(result, "level", finding->reason ? "note" : finding->is_hang ? "warning" : "error");
    set_message(result, "message", message->str);
    /* Code scanning refuses a result without a place, so the input stands in where no source line is known. */
    set_place(json_append_map(json_list(result, "locations")), finding->file ? finding->file : input, finding->line,
              finding->column, root);
    if (finding->stack->len > 0)
        add_stack(result, finding, root);
    json_set_text(json_map(result, "partialFingerprints"), "aaflFinding/v1", finding->id);
    json_set_integer(result, "occurrenceCount", finding->count);
}

json_object *sarif_log(const GPtrArray *findings, const char *root)
{
    json_object *log = json_object_new_object();
    json_set_text(log, "$schema", "https://json.schemastore.org/sarif-2.1.0.json");
    json_set_text(log, "version", "2.1.0");
    json_object *run = json_append_map(json_list(log, "runs")), *driver = json_map(json_map(run, "tool"), "driver");
    json_set_text(driver, "name", "aafl");
    json_set_text(driver, "version", PACKAGE_VERSION);
    json_object *rules = json_list(driver, "rules");
    g_autofree char *escaped = g_uri_escape_string(root, "/", false);
    g_autofree char *uri = g_strconcat("file://", escaped, g_str_has_suffix(root, "/") ? "" : "/", NULL);
    json_set_text(json_map(json_map(run, "originalUriBaseIds"), ROOT_NAME), "uri", uri);
    json_list(run, "results");
    each_of (Finding, finding, findings)
        if (finding->state != FINDING_FIXED)
            add_result(run, rules, finding, root);
    return log;
}
