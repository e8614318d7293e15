#include "common/records/template_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/installed_paths.h"
#include "common/base/json_stream.h"
#include "common/base/text.h"

#define MAX_RECIPIENT_BYTES 255

static const char *const members[] = {"name",   "tags",         "method",    "description", "example",
                                      "origin", "edges_gained", "recipient", "similarity",  NULL};

static const char *const methods[] = {"fix one side",
                                      "enumeration",
                                      "digit by digit",
                                      "linear algebra",
                                      "bit lifting",
                                      "lattice",
                                      "Newton's method",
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
    return !json_member(given, "recipient") || take_text(template, given, "recipient", MAX_RECIPIENT_BYTES, error);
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
    size_t count;
    GHashTable *names;      /* 64 bits of each name's hash */
    json_object *templates; /* NULL in the pass that only checks */
} Reading;

static bool add_name(GHashTable *names, const char *name, GError **error)
{
    g_autofree char *hash = sha256_of_bytes(name, strlen(name));
    hash[16] = '\0';
    return g_hash_table_add(names, GSIZE_TO_POINTER(g_ascii_strtoull(hash, NULL, 16))) ||
           fail_usage(error, "an earlier one is also named \"%s\"; rename one", name);
}

static bool add_template(json_object *given, void *data, GError **error)
{
    Reading *reading = data;
    reading->count++;
    g_autoptr(json_object) template = json_object_new_object();
    if (!take_template(template, given, error) || !add_name(reading->names, json_text(template, "name"), error)) {
        g_prefix_error(error, "template %zu: ", reading->count);
        return false;
    }
    if (reading->templates)
        json_object_array_add(reading->templates, g_steal_pointer(&template));
    return true;
}

static bool read_pass(int fd, off_t start, json_object *templates, GError **error)
{
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    lseek(fd, start, SEEK_SET);
    return json_stream_each(fd, add_template, &(Reading){0, names, templates}, error);
}

/* The first pass keeps nothing, so a mistake near the end of a large file costs little memory. */
static bool read_twice(int fd, json_object *templates, GError **error)
{
    struct stat status;
    if (fstat(fd, &status) == 0 && status.st_size > TEMPLATE_FILE_MAX_BYTES)
        return fail_usage(error, "it is larger than %d MiB; split it", TEMPLATE_FILE_MAX_BYTES >> 20);
    off_t start = lseek(fd, 0, SEEK_CUR);
    return read_pass(fd, start, NULL, error) && read_pass(fd, start, templates, error);
}

/* It stops once the copy is over the limit. */
static bool copy_stream(int from, int to, GError **error)
{
    char block[1 << 16];
    ssize_t size = 0;
    for (off_t total = 0; total <= TEMPLATE_FILE_MAX_BYTES && (size = read(from, block, sizeof block)) > 0;
         total += size)
        if (pwrite(to, block, size, total) != size)
            return fail(error, "cannot copy it to %s; make room there, or set TMPDIR", g_get_tmp_dir());
    return size >= 0 || fail_usage(error, "%s; check its path and mode", g_strerror(errno));
}

/* A pipe cannot be read twice. */
static bool read_copy(int fd, json_object *templates, GError **error)
{
    g_autofree char *path = NULL;
    int copy = g_file_open_tmp("aafl-templates-XXXXXX", &path, error);
    if (copy < 0)
        return false;
    unlink(path);
    bool ok = copy_stream(fd, copy, error) && read_twice(copy, templates, error);
    close(copy);
    return ok;
}

json_object *templates_read(const char *path, GError **error)
{
    g_autoptr(json_object) templates = json_object_new_array();
    int fd = g_str_equal(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    bool ok = fd < 0 || fstat(fd, &status) < 0
                  ? fail_usage(error, "%s; check its path and mode", g_strerror(errno))
                  : (S_ISREG(status.st_mode) ? read_twice : read_copy)(fd, templates, error);
    if (fd >= 0)
        close(fd);
    if (ok)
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
