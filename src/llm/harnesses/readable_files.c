#include "llm/harnesses/readable_files.h"

#include <string.h>

#include "common/base/files.h"
#include "common/base/text.h"
#include "harness/api/api_analysis.h"
#include "harness/library/library_build.h"
#include "harness/library/private_files.h"
#include "harness/library/source_tree.h"

#define MOST_FILE_BYTES (32 << 20)

enum section { PUBLIC_HEADERS, OTHER_HEADERS, SOURCES, NOT_SHOWN };

static enum section section_of(const ReadableFiles *readable, GHashTable *public, const char *path)
{
    if (tree_matches(readable->build, json_member(readable->build, "exclude"), path))
        return NOT_SHOWN;
    if (g_hash_table_contains(public, path))
        return PUBLIC_HEADERS;
    if (text_matches(tree_short_path(readable->build, path), "(^|/)(staged|CMakeFiles|meson-private)/"))
        return NOT_SHOWN;
    if (tree_is_header(path))
        return OTHER_HEADERS;
    return tree_is_code(path) ? SOURCES : NOT_SHOWN;
}

ReadableFiles *readable_files_new(json_object *build, Api *api)
{
    ReadableFiles *readable = g_new(ReadableFiles, 1);
    *readable = (ReadableFiles){build, api, g_ptr_array_new_with_free_func(g_free), 0};
    g_autoptr(GHashTable) public = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    each_of (Function, function, api->functions)
        if (function->header)
            g_hash_table_add(public, real_path(function->header));
    g_autoptr(GPtrArray) files = files_below(json_text(build, "work"));
    g_autoptr(json_object) private = private_list_load(build);
    for (enum section section = 0; section < NOT_SHOWN; section++) {
        each_of (const char, path, files)
            if (section_of(readable, public, path) == section && !private_list_hides(private, build, path))
                g_ptr_array_add(readable->files, g_strdup(path));
        if (section == PUBLIC_HEADERS)
            readable->public_count = readable->files->len;
    }
    return readable;
}

ReadableFiles *readable_files_open(const char *build_directory, GError **error)
{
    g_autoptr(json_object) build = library_build_load(build_directory, error);
    Api *api = build ? api_load(build, error) : NULL;
    return api ? readable_files_new(g_steal_pointer(&build), api) : NULL;
}

void readable_files_free(ReadableFiles *readable)
{
    if (!readable)
        return;
    g_ptr_array_unref(readable->files);
    api_free(readable->api);
    json_object_put(readable->build);
    g_free(readable);
}

char *readable_read(const ReadableFiles *readable, const char *path)
{
    g_autofree char *real = path ? real_path(path) : NULL;
    bool is_listed = real && g_ptr_array_find_with_equal_func(readable->files, real, g_str_equal, NULL);
    char *text = is_listed ? read_text(real, MOST_FILE_BYTES) : NULL, *to = text;
    if (!text)
        return NULL;
    for (const char *from = text + (strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0); *from; from++)
        if (*from != '\r')
            *to++ = *from;
    *to = '\0';
    return text;
}

bool readable_append_lines(const ReadableFiles *readable, const char *path, int64_t first, int64_t last, GString *out)
{
    g_autofree char *text = readable_read(readable, path);
    gsize before = out->len;
    int64_t number = 1;
    first = MAX(first, 1);
    for (char *line, *rest = text; number <= last && (line = strsep(&rest, "\n")) && (rest || *line); number++) {
        if (number == first)
            g_string_append_printf(out, "%s:\n", tree_short_path(readable->build, path));
        if (number - first == READABLE_MOST_LINES) {
            g_string_append(out, "[more follows]\n");
            break;
        }
        if (number >= first)
            g_string_append_printf(out, "%d %.*s\n", (int)number, READABLE_MOST_LINE_BYTES, line);
    }
    return out->len > before;
}

bool readable_append_node(const ReadableFiles *readable, const json_object *node, int most_lines, GString *out)
{
    int64_t first = json_integer(node, "first"), last = json_integer(node, "last");
    if (!readable_append_lines(readable, json_text(node, "file"), first, MIN(last, first + most_lines - 1), out))
        return false;
    if (last >= first + most_lines)
        g_string_append_printf(out, "[it goes on to line %d]\n", (int)last);
    return true;
}

void append_clipped(GString *out, const char *text, size_t most_bytes)
{
    size_t length = strlen(text);
    if (length <= most_bytes) {
        g_string_append(out, text);
        return;
    }
    const char *end = memrchr(text, '\n', most_bytes);
    g_string_append_len(out, text, end ? end - text : (gssize)most_bytes);
    g_string_append(out, "\n[cut short]\n");
}
