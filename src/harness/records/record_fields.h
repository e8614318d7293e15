/* Converts a struct from and to JSON, by a table of its members. */
#pragma once

#include <stddef.h>

#include "common/base/json_helpers.h"

enum field_type {
    FIELD_TEXT,    /* char * */
    FIELD_INTEGER, /* int64_t */
    FIELD_NUMBER,  /* double */
    FIELD_FLAG,    /* bool */
    FIELD_ENUM,    /* an enum, written as one of `names` */
    FIELD_JSON,    /* json_object *: a list or a map */
    FIELD_RECORD,  /* a pointer to a struct of the type `record` */
};

typedef struct RecordType RecordType;

typedef struct {
    const char *key;
    size_t offset;
    enum field_type type;
    bool always;              /* Otherwise a member that is NULL, 0 or false is left out. */
    const char *const *names; /* A value whose name is NULL is left out. */
    int name_count;
    const RecordType *record;
} Field;

/* The struct must begin with `json_object *unknown`, which keeps the JSON members that the table does not have. */
struct RecordType {
    size_t size;
    const Field *fields;
    size_t field_count;
};

#define FIELD(Type, member, json_key, ...)                                                                             \
    {                                                                                                                  \
        .key = (json_key), .offset = offsetof(Type, member), .type = __VA_ARGS__                                       \
    }
#define FIELD_NAMES(array) .names = (array), .name_count = G_N_ELEMENTS(array)
#define RECORD_TYPE(Type, fields)                                                                                      \
    {                                                                                                                  \
        sizeof(Type), fields, G_N_ELEMENTS(fields)                                                                     \
    }

/* Returns a new struct, whose members are zero where the JSON (or NULL) has none. */
void *record_from_json(const RecordType *type, json_object *json);
/* Overwrites the members that the JSON has, and leaves the others. */
void record_update(const RecordType *type, void *record, json_object *json);
/* Returns NULL for NULL. The result shares the struct's lists and maps. */
json_object *record_to_json(const RecordType *type, const void *record);
void record_free(const RecordType *type, void *record);
/* Replaces a text member with a copy of `text` (or NULL). */
void record_set_text(char **member, const char *text);
/* Lend a list or map member, which is made empty if it is NULL. */
json_object *record_list(json_object **member);
json_object *record_map(json_object **member);
/* Replaces a list member with an empty list, and lends that. */
json_object *record_new_list(json_object **member);
