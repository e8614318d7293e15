/* Short forms for json-c objects. A missing or null member reads as NULL, 0 or false. */
#pragma once

#include <glib.h>
#include <json.h>
#include <stdbool.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)

const char *json_text(const json_object *object, const char *key);
int64_t json_integer(const json_object *object, const char *key);
double json_number(const json_object *object, const char *key);
bool json_flag(const json_object *object, const char *key);
/* A new, possibly empty, vector; free with g_strfreev(). */
char **json_texts(const json_object *object, const char *key);

/* Bytes travel as a string in base64. A null value reads as no bytes. */
json_object *json_from_bytes(GBytes *bytes);
GBytes *json_to_bytes(json_object *value);

void json_set_text(json_object *object, const char *key, const char *text);
void json_set_integer(json_object *object, const char *key, int64_t value);
void json_set_number(json_object *object, const char *key, double value);
void json_set_flag(json_object *object, const char *key, bool value);
void json_set_texts(json_object *object, const char *key, char *const *texts);

/* One line, without its newline; borrowed from the object. */
const char *json_line(json_object *object);

/* Borrowed. */
#define json_member json_object_object_get
/* 0 for anything but an array. */
size_t json_count(const json_object *array);
/* The member, which is added as an empty array or object if it is missing. Borrowed. */
json_object *json_list(json_object *object, const char *key);
json_object *json_map(json_object *object, const char *key);
/* Appends an empty object, and lends it. */
json_object *json_append_map(json_object *array);
void json_append_text(json_object *array, const char *text);
/* Appends it unless it is there. */
void json_include_text(json_object *array, const char *text);
bool json_has_text(const json_object *array, const char *text);
/* Sets each of the keys, which end with NULL, to the value that it has in `from`. */
void json_share(json_object *to, const json_object *from, ...) G_GNUC_NULL_TERMINATED;

/* Goes through an array, which may be NULL and must hold no null. */
#define json_each(item, array)                                                                                         \
    for (json_object * item, *item##_array = (array), *item##_once = item##_array; item##_once; item##_once = NULL)    \
        for (size_t item##_index = 0; item##_index < json_count(item##_array) &&                                       \
                                      (item = json_object_array_get_idx(item##_array, item##_index));                  \
             item##_index++)

json_object *json_load(const char *path, GError **error);
/* For a file that may be another program's, of any size: NULL, and no memory spent, unless its text has that key. */
json_object *json_load_if_it_has(const char *path, const char *key);
/* Replaces the file in one step. */
bool json_save(json_object *object, const char *path, GError **error);
