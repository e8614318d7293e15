#include "common/base/json_helpers.h"

#include "common/base/error.h"
#include "common/base/files.h"

const char *json_text(const json_object *object, const char *key)
{
    return json_object_get_string(json_object_object_get(object, key));
}

int64_t json_integer(const json_object *object, const char *key)
{
    return json_object_get_int64(json_object_object_get(object, key));
}

double json_number(const json_object *object, const char *key)
{
    return json_object_get_double(json_object_object_get(object, key));
}

bool json_flag(const json_object *object, const char *key)
{
    return json_object_get_boolean(json_object_object_get(object, key));
}

char **json_texts(const json_object *object, const char *key)
{
    json_object *array = json_object_object_get(object, key);
    size_t count = json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
    char **texts = g_new0(char *, count + 1);
    for (size_t i = 0; i < count; i++)
        texts[i] = g_strdup(json_object_get_string(json_object_array_get_idx(array, i)));
    return texts;
}

json_object *json_from_bytes(GBytes *bytes)
{
    g_autofree char *text = g_base64_encode(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    return json_object_new_string(text);
}

GBytes *json_to_bytes(json_object *value)
{
    size_t size = 0;
    guchar *bytes = g_base64_decode(value ? json_object_get_string(value) : "", &size);
    return g_bytes_new_take(bytes, size);
}

void json_set_text(json_object *object, const char *key, const char *text)
{
    json_object_object_add(object, key, text ? json_object_new_string(text) : NULL);
}

void json_set_integer(json_object *object, const char *key, int64_t value)
{
    json_object_object_add(object, key, json_object_new_int64(value));
}

void json_set_number(json_object *object, const char *key, double value)
{
    json_object_object_add(object, key, json_object_new_double(value));
}

void json_set_flag(json_object *object, const char *key, bool value)
{
    json_object_object_add(object, key, json_object_new_boolean(value));
}

void json_set_texts(json_object *object, const char *key, char *const *texts)
{
    json_object *array = json_object_new_array();
    for (; texts && *texts; texts++)
        json_object_array_add(array, json_object_new_string(*texts));
    json_object_object_add(object, key, array);
}

const char *json_line(json_object *object)
{
    return json_object_to_json_string_ext(object, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE);
}

size_t json_count(const json_object *array)
{
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

json_object *json_list(json_object *object, const char *key)
{
    if (!json_member(object, key))
        json_object_object_add(object, key, json_object_new_array());
    return json_member(object, key);
}

json_object *json_map(json_object *object, const char *key)
{
    if (!json_member(object, key))
        json_object_object_add(object, key, json_object_new_object());
    return json_member(object, key);
}

json_object *json_append_map(json_object *array)
{
    json_object *map = json_object_new_object();
    json_object_array_add(array, map);
    return map;
}

void json_append_text(json_object *array, const char *text)
{
    json_object_array_add(array, json_object_new_string(text));
}

void json_include_text(json_object *array, const char *text)
{
    if (!json_has_text(array, text))
        json_append_text(array, text);
}

bool json_has_text(const json_object *array, const char *text)
{
    for (size_t i = 0; i < json_count(array); i++)
        if (g_strcmp0(json_object_get_string(json_object_array_get_idx(array, i)), text) == 0)
            return true;
    return false;
}

void json_share(json_object *to, const json_object *from, ...)
{
    va_list keys;
    va_start(keys, from);
    for (const char *key; (key = va_arg(keys, const char *));)
        json_object_object_add(to, key, json_object_get(json_member(from, key)));
    va_end(keys);
}

json_object *json_load(const char *path, GError **error)
{
    json_object *object = json_object_from_file(path);
    if (!object)
        fail(error, "%s is missing or holds no JSON", path);
    return object;
}

json_object *json_load_if_it_has(const char *path, const char *key)
{
    g_autofree char *quoted = g_strconcat("\"", key, "\"", NULL);
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    return mapped_file_contains(file, quoted) ? json_load(path, NULL) : NULL;
}

bool json_save(json_object *object, const char *path, GError **error)
{
    return write_text(path, json_line(object), error);
}
