#include "harness/records/arena_finding.h"

#include "common/base/files.h"
#include "findings/finding_folder.h"

static const Field arena_finding_fields[] = {
    FIELD(ArenaFinding, id, "id", FIELD_TEXT, .always = true),
    FIELD(ArenaFinding, reason, "reason", FIELD_TEXT),
    FIELD(ArenaFinding, state, "state", FIELD_TEXT),
    FIELD(ArenaFinding, build, "build", FIELD_TEXT),
    FIELD(ArenaFinding, kind, "kind", FIELD_TEXT, .always = true),
    FIELD(ArenaFinding, function, "function", FIELD_TEXT, .always = true),
    FIELD(ArenaFinding, file, "file", FIELD_TEXT, .always = true),
    FIELD(ArenaFinding, line, "line", FIELD_INTEGER, .always = true),
    FIELD(ArenaFinding, harness, "harness", FIELD_TEXT, .always = true),
    FIELD(ArenaFinding, configuration, "configuration", FIELD_TEXT, .always = true),
    FIELD(ArenaFinding, origin, "tier", FIELD_ENUM, FIELD_NAMES(harness_origin_names)),
    FIELD(ArenaFinding, input_bytes, "input_bytes", FIELD_INTEGER, .always = true),
    FIELD(ArenaFinding, stack, "stack", FIELD_JSON),
    FIELD(ArenaFinding, confirmed_by, "confirmed_by", FIELD_TEXT),
    FIELD(ArenaFinding, review, "review", FIELD_RECORD, .record = &review_type),
    FIELD(ArenaFinding, dismissed, "dismissed", FIELD_FLAG, .always = true),
};
const RecordType arena_finding_type = RECORD_TYPE(ArenaFinding, arena_finding_fields);

ArenaFinding *arena_finding_from_json(json_object *json)
{
    return record_from_json(&arena_finding_type, json);
}

json_object *arena_finding_to_json(const ArenaFinding *finding)
{
    return record_to_json(&arena_finding_type, finding);
}

void arena_finding_free(ArenaFinding *finding)
{
    record_free(&arena_finding_type, finding);
}

bool arena_finding_is_open(const ArenaFinding *finding)
{
    return !finding->reason && !finding->dismissed && g_strcmp0(finding->state, finding_state_name(FINDING_FIXED)) != 0;
}

json_object *arena_finding_details(const Harness *harness, const json_object *build)
{
    json_object *details = json_object_new_object();
    const char *own = harness->own && build ? path_within(harness->own->path, json_text(build, "tree")) : NULL;
    json_set_text(details, "harness", harness->name);
    json_set_text(details, "tier", harness_origin_names[harness->origin]);
    json_set_text(details, "own_source", own);
    json_set_text(details, "configuration", harness->configuration);
    json_share(details, build, "configuration_args", "sanitizer_flags", NULL);
    return details;
}

bool arena_finding_needs_halting(const json_object *details)
{
    return json_member(details, "halts") ? json_flag(details, "halts")
                                         : json_member(details, "sanitizer_flags") != NULL;
}

char *arena_finding_command(const char *directory, const json_object *details)
{
    g_autofree char *program = path_join(directory, "harness"), *input = path_join(directory, FINDING_INPUT);
    g_autofree char *quoted_program = g_shell_quote(program), *quoted_input = g_shell_quote(input);
    if (json_member(details, "has_program") && !json_flag(details, "has_program"))
        return NULL;
    return g_strconcat(arena_finding_needs_halting(details) ? HARNESS_UBSAN_HALTS " " : "", quoted_program,
                       " -timeout=10 ", quoted_input, NULL);
}

char *arena_finding_path(const ArenaFinding *finding, const char *run_directory, const char *file)
{
    return path_join(run_directory, FINDINGS_FOLDER, finding->id, file);
}
