#include "base/json.h"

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
