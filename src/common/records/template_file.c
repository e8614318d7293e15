#include "common/records/template_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/installed_paths.h"
#include "common/base/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static const char *const members[] = {"name",   "tags",         "method",     "description", "example",
                                      "origin", "edges_gained", "similarity", NULL};

static const char *const methods[] = {"fix one side",
                                      "enumeration",
                                      "digit by digit",
                                      "linear algebra",
                                      "bit lifting",
                                      "meet in the middle",
                                      "congruence",
                                      "search",
                                      "Z3",
                                      "length",
                                      "longer or shorter field",
                                      "detour",
                                      "model",
                                      NULL};

bool tags_add_named(Tags *tags, const char *name, GError **error)
{
    Tags tag = tag_from_name(name);
    *tags |= tag;
    return tag ||
           fail_usage(error, "there is no tag \"%.80s\"; the nearest is %s", name, text_nearest(name, tag_names));
}

static bool is_text(json_object *value)
{
    return json_object_is_type(value, json_type_string) &&
           g_utf8_validate(json_object_get_string(value), json_object_get_string_len(value), NULL);
}

/* A list of lines is easier to edit than one long string. */
static bool take_text(json_object *template, const json_object *given, const char *key, size_t most, GError **error)
{
    json_object *value = json_member(given, key);
    bool is_list = json_object_is_type(value, json_type_array);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; value && i < (is_list ? json_count(value) : 1); i++) {
        json_object *line = is_list ? json_object_array_get_idx(value, i) : value;
        if (!is_text(line))
            return fail_usage(error, "its %s is not UTF-8 text without NUL; give a string, or a list of lines", key);
        g_string_append_printf(text, "%s%s", i ? "\n" : "", json_object_get_string(line));
    }
    if (text->len > most)
        return fail_usage(error, "its %s has %zu bytes; shorten it to %zu", key, text->len, most);
    json_set_text(template, key, text->str);
    return true;
}

static bool take_name(json_object *template, const json_object *given, GError **error)
{
    return take_text(template, given, "name", TEMPLATE_MAX_NAME_BYTES, error) &&
           (text_matches(json_text(template, "name"), "\\A[^\\x00-\\x1f\\x7f]+\\z") ||
            fail_usage(error, "it has no name of one line; add one as \"name\""));
}

static bool take_tags(json_object *template, const json_object *given, GError **error)
{
    const json_object *names = json_member(given, "tags");
    Tags tags = 0;
    for (size_t i = 0; i < json_count(names); i++) {
        json_object *name = json_object_array_get_idx(names, i);
        if (!tags_add_named(&tags, is_text(name) ? json_object_get_string(name) : json_line(name), error))
            return false;
    }
    json_object_object_add(template, "tags", tags_to_json(tags));
    return tags || fail_usage(error, "it has no list of tags; add one such as \"tags\": [\"range\"]");
}

static bool take_method(json_object *template, const json_object *given, GError **error)
{
    const char *method = json_text(given, "method");
    if (!method)
        return fail_usage(error, "it has no method; add one such as \"method\": \"Z3\"");
    for (const char *const *known = methods; *known; known++) {
        if (g_ascii_strcasecmp(method, *known) == 0) {
            json_set_text(template, "method", *known);
            return true;
        }
    }
    return fail_usage(error, "there is no method \"%.80s\"; the nearest is \"%s\"", method,
                      text_nearest(method, methods));
}

static bool take_history(json_object *template, const json_object *given, GError **error)
{
    json_object *edges = json_member(given, "edges_gained");
    int64_t count = json_object_get_int64(edges);
    if (edges && (!json_object_is_type(edges, json_type_int) || count < 0 || count > INT32_MAX))
        return fail_usage(error, "its edges_gained is no count; give a whole number, or leave it out");
    json_set_text(template, "origin", g_strcmp0(json_text(given, "origin"), "harvested") ? "imported" : "harvested");
    json_set_integer(template, "edges_gained", count);
    return true;
}

static bool take_template(json_object *template, json_object *given, GError **error)
{
    if (!json_object_is_type(given, json_type_object))
        return fail_usage(error, "it is not a JSON object; see what `aafl templates export` writes");
    json_object_object_foreach (given, key, value) {
        if (value && !g_strv_contains(members, key))
            return fail_usage(error, "there is no member \"%.80s\"; the nearest is %s", key,
                              text_nearest(key, members));
    }
    return take_name(template, given, error) && take_tags(template, given, error) &&
           take_method(template, given, error) &&
           take_text(template, given, "description", TEMPLATE_MAX_DESCRIPTION_BYTES, error) &&
           take_text(template, given, "example", TEMPLATE_MAX_EXAMPLE_BYTES, error) &&
           take_history(template, given, error);
}

typedef struct {
    json_object *templates;
    GHashTable *names; /* borrowed from them */
} Reading;

static bool add_template(const Reading *reading, json_object *given, GError **error)
{
    json_object *template = json_append_map(reading->templates);
    if (take_template(template, given, error) &&
        (g_hash_table_add(reading->names, (char *)json_text(template, "name")) ||
         fail_usage(error, "an earlier one is also named \"%s\"; rename one", json_text(template, "name"))))
        return true;
    g_prefix_error(error, "template %zu: ", json_count(reading->templates));
    return false;
}

static bool add_value(const Reading *reading, json_object *value, GError **error)
{
    if (!json_object_is_type(value, json_type_array))
        return add_template(reading, value, error);
    for (size_t i = 0; i < json_count(value); i++) {
        if (!add_template(reading, json_object_array_get_idx(value, i), error))
            return false;
        json_object_array_put_idx(value, i, NULL); /* so that a large file is not held twice */
    }
    return true;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_tokener, json_tokener_free)

static bool add_values(const Reading *reading, const GString *text, GError **error)
{
    if (strlen(text->str) < text->len)
        return fail_usage(error, "it has NUL bytes, as UTF-16 does; save it as UTF-8");
    g_autoptr(json_tokener) tokener = json_tokener_new();
    size_t at = g_str_has_prefix(text->str, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    while ((at += strspn(text->str + at, " \t\r\n")) < text->len) {
        json_tokener_reset(tokener);
        g_autoptr(json_object) value = json_tokener_parse_ex(tokener, text->str + at, (int)(text->len + 1 - at));
        enum json_tokener_error problem = json_tokener_get_error(tokener);
        at = MIN(at + json_tokener_get_parse_end(tokener), text->len);
        if (problem != json_tokener_success) {
            size_t line = 1;
            while (at-- > 0)
                line += text->str[at] == '\n';
            return fail_usage(error, "line %zu is not JSON (%s); correct it", line, json_tokener_error_desc(problem));
        }
        if (!add_value(reading, value, error))
            return false;
    }
    return true;
}

static bool read_whole(const char *path, GString *text, GError **error)
{
    int fd = g_str_equal(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    char block[1 << 16];
    ssize_t size = -1;
    while (fd >= 0 && text->len <= TEMPLATE_FILE_MAX_BYTES && (size = read(fd, block, sizeof block)) > 0)
        g_string_insert_len(text, -1, block, size);
    int cause = size < 0 ? errno : 0;
    if (fd >= 0)
        close(fd);
    if (cause)
        return fail_usage(error, "%s; check its path and mode", g_strerror(cause));
    return text->len <= TEMPLATE_FILE_MAX_BYTES ||
           fail_usage(error, "it is larger than %d MiB; split it", TEMPLATE_FILE_MAX_BYTES >> 20);
}

json_object *templates_read(const char *path, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(json_object) templates = json_object_new_array();
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    if (read_whole(path, text, error) && add_values(&(Reading){templates, names}, text, error))
        return g_steal_pointer(&templates);
    g_prefix_error(error, "%s: ", path);
    return NULL;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(json_text(*(json_object *const *)a, "name"), json_text(*(json_object *const *)b, "name"));
}

json_object *templates_starters(GError **error)
{
    g_autofree char *path = path_of_shipped("templates.json", error);
    json_object *templates = path ? templates_read(path, error) : NULL;
    json_each (template, templates)
        json_set_text(template, "origin", "starter");
    if (templates)
        json_object_array_sort(templates, by_name);
    return templates;
}
