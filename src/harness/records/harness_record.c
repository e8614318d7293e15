#include "harness/records/harness_record.h"

#include "common/base/files.h"
#include "common/base/log.h"

const char *const harness_state_names[HARNESS_STATES] = {NULL, "queued", "admitted", "rejected", "pruned", "skipped"};
const char *const harness_origin_names[HARNESS_ORIGINS] = {[BY_LLM] = "model"};
static const char *const review_verdict_names[] = {"none", "accept", "reject"};

static const bool allowed_moves[HARNESS_STATES][HARNESS_STATES] = {
    [HARNESS_NO_STATE] = {[HARNESS_QUEUED] = true},
    [HARNESS_QUEUED] = {[HARNESS_ADMITTED] = true, [HARNESS_REJECTED] = true, [HARNESS_SKIPPED] = true},
    [HARNESS_ADMITTED] = {[HARNESS_REJECTED] = true, [HARNESS_PRUNED] = true},
    [HARNESS_PRUNED] = {[HARNESS_ADMITTED] = true, [HARNESS_REJECTED] = true},
    /* The LLM writes a new draft, or a run is resumed after its jobs failed. */
    [HARNESS_REJECTED] = {[HARNESS_QUEUED] = true, [HARNESS_ADMITTED] = true},
};

static const Field review_fields[] = {
    FIELD(Review, verdict, "verdict", FIELD_ENUM, FIELD_NAMES(review_verdict_names), .always = true),
    FIELD(Review, reason, "reason", FIELD_TEXT, .always = true),
};
const RecordType review_type = RECORD_TYPE(Review, review_fields);

static const Field own_source_fields[] = {
    FIELD(OwnSource, path, "path", FIELD_TEXT),
    FIELD(OwnSource, flags, "flags", FIELD_JSON),
    FIELD(OwnSource, helpers, "helpers", FIELD_JSON),
};
static const RecordType own_source_type = RECORD_TYPE(OwnSource, own_source_fields);

static const Field draft_rejection_fields[] = {
    FIELD(DraftRejection, reason, "reason", FIELD_TEXT),
    FIELD(DraftRejection, details, "details", FIELD_TEXT),
    FIELD(DraftRejection, hits, "hits", FIELD_TEXT),
    FIELD(DraftRejection, turn, "turn", FIELD_INTEGER),
};
const RecordType draft_rejection_type = RECORD_TYPE(DraftRejection, draft_rejection_fields);

static const Field harness_fields[] = {
    FIELD(Harness, name, "name", FIELD_TEXT),
    FIELD(Harness, configuration, "configuration", FIELD_TEXT),
    FIELD(Harness, origin, "tier", FIELD_ENUM, FIELD_NAMES(harness_origin_names)),
    FIELD(Harness, state, "state", FIELD_ENUM, FIELD_NAMES(harness_state_names)),
    FIELD(Harness, reason, "reason", FIELD_TEXT),
    FIELD(Harness, state_on_resume, "state_on_resume", FIELD_ENUM, FIELD_NAMES(harness_state_names)),
    FIELD(Harness, failures, "failures", FIELD_INTEGER),
    FIELD(Harness, source, "source", FIELD_TEXT),
    FIELD(Harness, own, "own", FIELD_RECORD, .record = &own_source_type),
    FIELD(Harness, target, "target", FIELD_TEXT),
    FIELD(Harness, target_id, "target_id", FIELD_TEXT),
    FIELD(Harness, named, "named", FIELD_TEXT),
    FIELD(Harness, strategy, "strategy", FIELD_TEXT),
    FIELD(Harness, why, "why", FIELD_TEXT),
    FIELD(Harness, is_plain, "plain", FIELD_FLAG),
    FIELD(Harness, steps, "steps", FIELD_JSON),
    FIELD(Harness, opening, "opening", FIELD_JSON),
    FIELD(Harness, table, "table", FIELD_JSON),
    FIELD(Harness, learnt, "lessons", FIELD_JSON),
    FIELD(Harness, left_out, "set_aside", FIELD_JSON),
    FIELD(Harness, unavoidable, "unavoidable", FIELD_JSON),
    FIELD(Harness, undefined, "undefined", FIELD_JSON),
    FIELD(Harness, unreached, "unreached", FIELD_JSON),
    FIELD(Harness, hits, "hits", FIELD_TEXT),
    FIELD(Harness, entered, "entered", FIELD_TEXT),
    FIELD(Harness, inputs, "inputs", FIELD_INTEGER, .always = true),
    FIELD(Harness, crashes, "crashes", FIELD_INTEGER),
    FIELD(Harness, unexplained, "unexplained", FIELD_INTEGER),
    FIELD(Harness, fuzz_seconds, "fuzz_seconds", FIELD_NUMBER),
    FIELD(Harness, slices, "slices", FIELD_INTEGER),
    FIELD(Harness, slices_without_gain, "barren", FIELD_INTEGER),
    FIELD(Harness, virtual_time, "debt", FIELD_NUMBER),
    FIELD(Harness, breaks, "breaks", FIELD_INTEGER),
    FIELD(Harness, breaks_without_gain, "barren_breaks", FIELD_INTEGER),
    FIELD(Harness, break_after, "break_after", FIELD_NUMBER),
    FIELD(Harness, solutions, "solutions", FIELD_INTEGER),
    FIELD(Harness, obstacle, "obstacle", FIELD_TEXT),
    FIELD(Harness, turns, "turns", FIELD_INTEGER),
    FIELD(Harness, has_draft, "has_draft", FIELD_FLAG),
    FIELD(Harness, was_admitted, "was_admitted", FIELD_FLAG),
    FIELD(Harness, details, "details", FIELD_TEXT),
    FIELD(Harness, rejection, "verdict", FIELD_RECORD, .record = &draft_rejection_type),
    FIELD(Harness, review, "review", FIELD_RECORD, .record = &review_type),
    FIELD(Harness, cost_usd, "cost_usd", FIELD_NUMBER),
};
const RecordType harness_type = RECORD_TYPE(Harness, harness_fields);

bool harness_set_state(Harness *harness, enum harness_state state, const char *reason)
{
    if (state != harness->state && !allowed_moves[harness->state][state]) {
        log_warning("%s is %s, and cannot become %s", harness->name, harness_state_names[harness->state],
                    harness_state_names[state]);
        return false;
    }
    harness->state = state;
    record_set_text(&harness->reason, reason);
    return true;
}

Harness *harness_from_json(json_object *json)
{
    Harness *harness = record_from_json(&harness_type, json);
    if (harness->own)
        harness->origin = BY_LIBRARY;
    if (harness->state == HARNESS_NO_STATE)
        harness_set_state(harness, HARNESS_QUEUED, harness->reason);
    return harness;
}

json_object *harness_to_json(const Harness *harness)
{
    return record_to_json(&harness_type, harness);
}

void harness_free(Harness *harness)
{
    record_free(&harness_type, harness);
}

void harness_update(Harness *harness, json_object *result)
{
    g_autoptr(Harness) changed = harness_from_json(result);
    harness_set_state(harness, changed->state, changed->reason);
    /* The state must not get past the table of moves. */
    changed->state = HARNESS_NO_STATE;
    record_set_text(&changed->reason, NULL);
    g_autoptr(json_object) others = harness_to_json(changed);
    record_update(&harness_type, harness, others);
}

void harness_set_own(Harness *harness, json_object *own)
{
    harness->origin = BY_LIBRARY;
    record_free(&own_source_type, harness->own);
    harness->own = record_from_json(&own_source_type, own);
    record_set_text(&harness->source, harness->own->path);
}

void review_replace(Review **review, const json_object *answer)
{
    g_autoptr(json_object) json = json_object_new_object();
    json_share(json, answer, "verdict", "reason", NULL);
    record_free(&review_type, *review);
    *review = record_from_json(&review_type, json);
}

bool harness_is(const Harness *harness, enum harness_state state)
{
    return harness->state == state;
}

bool harness_is_own(const Harness *harness)
{
    return harness->origin == BY_LIBRARY;
}

bool harness_is_by_llm(const Harness *harness)
{
    return harness->origin == BY_LLM;
}

bool harness_is_explorer(const Harness *harness)
{
    return harness->origin == BY_GENERATOR && !harness->is_plain;
}

json_object *harness_log_fields(const Harness *harness)
{
    json_object *fields = json_object_new_object();
    json_set_text(fields, "harness", harness->name);
    return fields;
}

char *harness_directory(const Harness *harness, const char *run_directory)
{
    return path_join(run_directory, "harnesses", harness->name);
}

char *harness_source_for_bundle(const Harness *harness, const char *run_directory)
{
    g_autofree char *directory = harness_directory(harness, run_directory),
                    *path = path_join(directory, HARNESS_FOR_BUNDLE);
    return g_strdup(g_file_test(path, G_FILE_TEST_EXISTS) ? path : harness->source);
}

json_object *harness_inputs_checked(const Harness *harness, const char *run_directory)
{
    g_autofree char *directory = harness_directory(harness, run_directory),
                    *path = path_join(directory, HARNESS_INPUTS_CHECKED);
    g_autoptr(json_object) checked = json_load(path, NULL);
    return json_object_get(json_member(checked, "passes"));
}

void harness_log_admission(const Harness *harness, size_t branches)
{
    log_fields(LEVEL_INFO, harness_log_fields(harness), "admitted %s, with %zu branch%s", harness->name, branches,
               branches == 1 ? "" : "es");
}
