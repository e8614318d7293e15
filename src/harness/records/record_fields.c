#include "harness/records/record_fields.h"

void record_set_text(char **member, const char *text)
{
    char *copy = g_strdup(text);
    g_free(*member);
    *member = copy;
}

static void clear_member(const Field *field, void *member)
{
    if (field->type == FIELD_TEXT)
        g_free(*(char **)member);
    else if (field->type == FIELD_JSON)
        json_object_put(*(json_object **)member);
    else if (field->type == FIELD_RECORD)
        record_free(field->record, *(void **)member);
}

/* Returns false for a name that the enum does not have. */
static bool read_member(const Field *field, void *member, json_object *value)
{
    clear_member(field, member);
    switch (field->type) {
    case FIELD_TEXT:
        *(char **)member = g_strdup(json_object_get_string(value));
        break;
    case FIELD_INTEGER:
        *(int64_t *)member = json_object_get_int64(value);
        break;
    case FIELD_NUMBER:
        *(double *)member = json_object_get_double(value);
        break;
    case FIELD_FLAG:
        *(bool *)member = json_object_get_boolean(value);
        break;
    case FIELD_JSON:
        *(json_object **)member = json_object_get(value);
        break;
    case FIELD_RECORD:
        *(void **)member = value ? record_from_json(field->record, value) : NULL;
        break;
    case FIELD_ENUM:
        for (int i = 0; i < field->name_count; i++) {
            if (g_strcmp0(field->names[i], json_object_get_string(value)) == 0) {
                *(int *)member = i;
                return true;
            }
        }
        return false;
    }
    return true;
}

/* Returns NULL for a member that is left out. */
static json_object *member_to_json(const Field *field, const void *member)
{
    const char *text = NULL;
    switch (field->type) {
    case FIELD_TEXT:
        text = *(char *const *)member;
        break;
    case FIELD_ENUM:
        text = field->names[*(const int *)member];
        break;
    case FIELD_INTEGER:
        return field->always || *(const int64_t *)member ? json_object_new_int64(*(const int64_t *)member) : NULL;
    case FIELD_NUMBER:
        return field->always || *(const double *)member != 0 ? json_object_new_double(*(const double *)member) : NULL;
    case FIELD_FLAG:
        return field->always || *(const bool *)member ? json_object_new_boolean(*(const bool *)member) : NULL;
    case FIELD_JSON:
        return json_object_get(*(json_object *const *)member);
    case FIELD_RECORD:
        return record_to_json(field->record, *(void *const *)member);
    }
    return text ? json_object_new_string(text) : NULL;
}

static const Field *field_named(const RecordType *type, const char *key)
{
    for (size_t i = 0; i < type->field_count; i++)
        if (g_str_equal(type->fields[i].key, key))
            return &type->fields[i];
    return NULL;
}

void record_update(const RecordType *type, void *record, json_object *json)
{
    if (!json_object_is_type(json, json_type_object))
        return;
    json_object *unknown = *(json_object **)record;
    json_object_object_foreach (json, key, value) {
        const Field *field = field_named(type, key);
        if (field && read_member(field, (char *)record + field->offset, value))
            json_object_object_del(unknown, key);
        else
            json_object_object_add(unknown, key, json_object_get(value));
    }
}

void *record_from_json(const RecordType *type, json_object *json)
{
    void *record = g_malloc0(type->size);
    *(json_object **)record = json_object_new_object();
    record_update(type, record, json);
    return record;
}

json_object *record_to_json(const RecordType *type, const void *record)
{
    if (!record)
        return NULL;
    json_object *json = json_object_new_object();
    for (const Field *field = type->fields; field < type->fields + type->field_count; field++) {
        json_object *value = member_to_json(field, (const char *)record + field->offset);
        if (value || field->always)
            json_object_object_add(json, field->key, value);
    }
    json_object *unknown = *(json_object *const *)record;
    if (!unknown)
        return json;
    json_object_object_foreach (unknown, key, value)
        if (!json_member(json, key))
            json_object_object_add(json, key, json_object_get(value));
    return json;
}

void record_free(const RecordType *type, void *record)
{
    if (!record)
        return;
    for (size_t i = 0; i < type->field_count; i++)
        clear_member(&type->fields[i], (char *)record + type->fields[i].offset);
    json_object_put(*(json_object **)record);
    g_free(record);
}

json_object *record_list(json_object **member)
{
    return *member ? *member : (*member = json_object_new_array());
}

json_object *record_map(json_object **member)
{
    return *member ? *member : (*member = json_object_new_object());
}

json_object *record_new_list(json_object **member)
{
    json_object_put(*member);
    return *member = json_object_new_array();
}
