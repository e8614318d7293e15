#include "findings/finding.h"

#include <sys/stat.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/lists.h"
#include "findings/fault_signature.h"

#define FRAMES_SHOWN 12
#define MOST_REPORT_BYTES (16 << 20)

static const char *const state_names[] = {"new", "still crashing", "fixed"};

Finding *finding_new(const char *id, const char *directory)
{
    Finding *finding = g_new(Finding, 1);
    *finding = (Finding){.id = g_strdup(id),
                         .directory = g_strdup(directory),
                         .signatures = g_ptr_array_new_with_free_func(g_free),
                         .stack = g_ptr_array_new_with_free_func(g_free),
                         .origins = g_ptr_array_new_with_free_func(g_free),
                         .details = json_object_new_object()};
    return finding;
}

void finding_free(Finding *finding)
{
    if (!finding)
        return;
    char *texts[] = {finding->id,       finding->directory, finding->key,    finding->reason, finding->kind,
                     finding->function, finding->file,      finding->source, finding->build,  finding->found_at};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_ptr_array_unref(finding->signatures);
    g_ptr_array_unref(finding->stack);
    g_ptr_array_unref(finding->origins);
    json_object_put(finding->details);
    g_free(finding);
}

static void replace_text(char **text, const char *value)
{
    g_free(*text);
    *text = g_strdup(value);
}

static void include_text(GPtrArray *texts, const char *text)
{
    if (!g_ptr_array_find_with_equal_func(texts, text, g_str_equal, NULL))
        g_ptr_array_add(texts, g_strdup(text));
}

static StackFrame named_from(const StackFrame *frame, const char *root)
{
    StackFrame named = *frame;
    if (frame->file && g_path_is_absolute(frame->file)) {
        g_autofree char *path = g_canonicalize_filename(frame->file, "/");
        named.file = g_intern_string(root && path_within(path, root) ? path_within(path, root) : path);
    }
    return named;
}

static void add_signatures(Finding *finding, const FaultReport *report, const char *build)
{
    g_autoptr(GPtrArray) signatures = fault_signatures(report, build);
    each_of (char, signature, signatures)
        include_text(finding->signatures, signature);
}

void finding_describe(Finding *finding, const FaultReport *report, const char *build, const char *root)
{
    const StackFrame *found = fault_place(report);
    StackFrame place = found ? named_from(found, root) : (StackFrame){0};
    g_free(finding->key);
    finding->key = fault_key(report);
    add_signatures(finding, report, build);
    replace_text(&finding->kind, report->kind);
    replace_text(&finding->function, place.function);
    replace_text(&finding->file, place.line ? place.file : NULL);
    replace_text(&finding->build, build);
    finding->line = place.line;
    finding->column = place.column;
    finding->is_hang = report->fault == FAULT_TIMEOUT;
    g_ptr_array_set_size(finding->stack, 0);
    for (guint i = 0; i < report->stack->len && finding->stack->len < FRAMES_SHOWN; i++) {
        StackFrame frame = named_from(frame_at(report->stack, i), root);
        g_autofree char *text = frame_describe(&frame);
        if (!frame.is_runtime && (!frame.is_harness || place.is_harness))
            include_text(finding->stack, text);
    }
}

/* Each of these moves a member out of the record, so that only the details stay. */
static char *take_text(json_object *record, const char *key)
{
    char *text = g_strdup(json_text(record, key));
    json_object_object_del(record, key);
    return text;
}

static int64_t take_integer(json_object *record, const char *key)
{
    int64_t value = json_integer(record, key);
    json_object_object_del(record, key);
    return value;
}

static void take_texts(json_object *record, const char *key, GPtrArray *texts)
{
    g_auto(GStrv) values = json_texts(record, key);
    for (char **value = values; *value; value++)
        g_ptr_array_add(texts, g_strdup(*value));
    json_object_object_del(record, key);
}

static void take_members(Finding *finding, json_object *record)
{
    g_autofree char *state = take_text(record, "state");
    for (size_t i = 0; i < G_N_ELEMENTS(state_names); i++)
        finding->state = g_strcmp0(state, state_names[i]) == 0 ? i : finding->state;
    finding->key = take_text(record, "key");
    finding->reason = take_text(record, "reason");
    finding->kind = take_text(record, "kind");
    finding->function = take_text(record, "function");
    finding->file = take_text(record, "file");
    finding->source = take_text(record, "source");
    finding->build = take_text(record, "build");
    finding->found_at = take_text(record, "found_at");
    finding->line = (int)take_integer(record, "line");
    finding->column = (int)take_integer(record, "column");
    finding->input_bytes = take_integer(record, "input_bytes");
    finding->is_hang = take_integer(record, "hang");
    finding->is_minimised = take_integer(record, "minimised");
    finding->is_unreproduced = take_integer(record, "unreproduced");
    finding->is_flaky = take_integer(record, "flaky");
    take_texts(record, "signatures", finding->signatures);
    take_texts(record, "stack", finding->stack);
    take_texts(record, "origins", finding->origins);
    json_object_object_del(record, "id");
    json_object_object_del(record, "confirmed");
    json_object_put(finding->details);
    finding->details = json_object_get(record);
}

/* An arena of release 0.1.0 stored a minimised input and its report, but no signatures. */
static void complete_from_report(Finding *finding)
{
    g_autofree char *path = finding_path(finding, FINDING_REPORT), *text = read_text(path, MOST_REPORT_BYTES);
    g_autoptr(FaultReport) report = fault_report_parse(text);
    finding->is_minimised = true;
    if (!report)
        return;
    finding->is_hang = report->fault == FAULT_TIMEOUT;
    add_signatures(finding, report, NULL);
}

Finding *finding_load(const char *directory, GError **error)
{
    g_autofree char *path = path_join(directory, FINDING_RECORD), *id = g_path_get_basename(directory);
    g_autoptr(json_object) record = json_load(path, error);
    if (!record)
        return NULL;
    if (!json_text(record, "kind")) {
        fail(error, "%s is not the record of a finding", path);
        return NULL;
    }
    Finding *finding = finding_new(id, directory);
    take_members(finding, record);
    if (finding->signatures->len == 0)
        complete_from_report(finding);
    g_autofree char *digests = finding_path(finding, FINDING_DIGESTS);
    struct stat status;
    finding->count = MAX(stat(digests, &status) == 0 ? status.st_size / (FINDING_DIGEST_LENGTH + 1) : 0, 1);
    return finding;
}

bool finding_is_open(const Finding *finding)
{
    return !finding->reason && finding->state != FINDING_FIXED;
}

bool finding_fails_the_run(const Finding *finding)
{
    return !finding->is_hang && (finding_is_open(finding) || finding->is_flaky);
}

bool finding_awaits_minimising(const Finding *finding)
{
    return finding_is_open(finding) && !finding->is_minimised && !json_flag(finding->details, FINDING_UNSTABLE);
}

const char *finding_state_name(enum finding_state state)
{
    return state_names[state];
}

char *finding_title(const Finding *finding)
{
    GString *title = g_string_new(finding->kind);
    if (finding->function)
        g_string_append_printf(title, " in %s", finding->function);
    if (finding->file)
        g_string_append_printf(title, " at %s:%d", finding->file, finding->line);
    if (!finding->function && !finding->file && finding->stack->len > 0)
        g_string_append_printf(title, " at %s", (char *)finding->stack->pdata[0]);
    return g_string_free(title, false);
}

char *finding_path(const Finding *finding, const char *name)
{
    return path_join(finding->directory, name);
}

GPtrArray *finding_inputs(const Finding *finding)
{
    g_autofree char *folder = finding_path(finding, FINDING_INPUTS);
    GPtrArray *paths = files_below(folder);
    g_ptr_array_insert(paths, 0, finding_path(finding, FINDING_INPUT));
    return paths;
}

static void set_texts(json_object *object, const char *key, const GPtrArray *texts)
{
    json_object *array = json_list(object, key);
    each_of (char, text, texts)
        json_append_text(array, text);
}

json_object *finding_to_record(const Finding *finding)
{
    json_object *record = json_object_new_object();
    json_set_text(record, "id", finding->id);
    json_set_text(record, "key", finding->key);
    json_set_text(record, "kind", finding->kind);
    json_set_flag(record, "hang", finding->is_hang);
    json_set_flag(record, "confirmed", !finding->reason);
    json_set_text(record, "reason", finding->reason);
    json_set_flag(record, "unreproduced", finding->is_unreproduced);
    json_set_flag(record, "flaky", finding->is_flaky);
    json_set_text(record, "state", finding_state_name(finding->state));
    json_set_text(record, "function", finding->function);
    json_set_text(record, "file", finding->file);
    json_set_integer(record, "line", finding->line);
    json_set_integer(record, "column", finding->column);
    set_texts(record, "stack", finding->stack);
    set_texts(record, "origins", finding->origins);
    json_set_text(record, "source", finding->source);
    json_set_text(record, "build", finding->build);
    json_set_text(record, "found_at", finding->found_at);
    json_set_integer(record, "input_bytes", finding->input_bytes);
    json_set_flag(record, "minimised", finding->is_minimised);
    set_texts(record, "signatures", finding->signatures);
    json_object_object_foreach (finding->details, key, value)
        if (!json_object_object_get_ex(record, key, NULL))
            json_object_object_add(record, key, json_object_get(value));
    return record;
}

json_object *finding_to_json(const Finding *finding)
{
    json_object *json = finding_to_record(finding);
    g_autofree char *input = finding_path(finding, FINDING_INPUT), *report = finding_path(finding, FINDING_REPORT);
    json_object_object_del(json, "signatures");
    json_set_integer(json, "count", finding->count);
    json_set_text(json, "input", input);
    json_set_text(json, "report", report);
    return json;
}
