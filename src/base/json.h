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

void json_set_text(json_object *object, const char *key, const char *text);
void json_set_integer(json_object *object, const char *key, int64_t value);
void json_set_number(json_object *object, const char *key, double value);
void json_set_flag(json_object *object, const char *key, bool value);
void json_set_texts(json_object *object, const char *key, char *const *texts);

/* One line, without its newline; borrowed from the object. */
const char *json_line(json_object *object);
