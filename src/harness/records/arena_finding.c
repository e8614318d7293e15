#include "harness/records/arena_finding.h"

#include "common/base/files.h"

static const Field arena_finding_fields[] = {
    FIELD(ArenaFinding, id, "id", FIELD_TEXT, .always = true),
    FIELD(ArenaFinding, key, "key", FIELD_TEXT, .always = true),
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
    FIELD(ArenaFinding, dismissed, "dismissed", FIELD_FLAG),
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

char *arena_finding_path(const ArenaFinding *finding, const char *run_directory, const char *file)
{
    return path_join(run_directory, "findings", finding->id, file);
}
