#include "harness/library/public_headers.h"

#include <string.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/base/text.h"
#include "harness/library/source_tree.h"

#define MOST_HEADERS 400

/* Where the installed headers would lie below an include directory. */
static GPtrArray *installed_names(json_object *build, GPtrArray *files)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *staged = path_join(json_text(build, "work"), "staged");
    each_of (const char, path, files)
        if (path_within(path, staged) && tree_is_header(path))
            g_ptr_array_add(names, text_capture(path_within(path, staged), "^(?:.*?\\binclude/)?(.*)"));
    g_autofree char *path = path_join(json_text(build, "work"), "installing"), *commands = read_text(path, 1 << 20);
    text_each_match (match, commands, "([\\w.+-]+\\.(?:h|hh|hpp|hxx))\\b")
        g_ptr_array_add(names, g_match_info_fetch(match, 1));
    return names;
}

/* The longest end of `name`, in whole parts, with which the path ends; else NULL. */
static const char *shared_ending(const char *path, const char *name)
{
    for (; name; name = strchr(name, '/') ? strchr(name, '/') + 1 : NULL)
        if (g_str_has_suffix(path, name) && path[strlen(path) - strlen(name) - 1] == '/')
            return name;
    return NULL;
}

static void add_header(json_object *build, const char *path, const char *spelling)
{
    if (json_has_text(json_member(build, "includes"), spelling) ||
        json_count(json_member(build, "includes")) >= MOST_HEADERS)
        return;
    json_append_text(json_list(build, "includes"), spelling);
    g_autofree char *flag = g_strdup_printf("-I%.*s", (int)(strlen(path) - strlen(spelling) - 1), path);
    json_include_text(json_list(build, "flags"), flag);
}

static const char *usual_spelling(json_object *build, const char *path)
{
    const char *inside = tree_short_path(build, path), *below = g_strrstr(inside, "include/");
    return below ? below + strlen("include/") : strrchr(path, '/') + 1;
}

static void add_installed(json_object *build, GPtrArray *headers, GPtrArray *names)
{
    each_of (const char, name, names) {
        const char *best = NULL, *spelling = NULL;
        each_of (const char, path, headers) {
            const char *ending = shared_ending(path, name);
            /* The project's own folder is no part of a spelling. */
            if (ending && strlen(ending) > strlen(tree_short_path(build, path)))
                ending = tree_short_path(build, path);
            if (ending && (!best || strlen(ending) > strlen(spelling) ||
                           (strlen(ending) == strlen(spelling) && strlen(path) < strlen(best)))) {
                best = path;
                spelling = ending;
            }
        }
        if (best)
            add_header(build, best, spelling);
    }
}

/* A header that gathers the others has a short name near the top. */
static int outermost_first(const void *first, const void *second)
{
    const char *a = json_object_get_string(*(json_object *const *)first);
    const char *b = json_object_get_string(*(json_object *const *)second);
    return strlen(a) != strlen(b) ? (int)strlen(a) - (int)strlen(b) : strcmp(a, b);
}

/* Whatever it is called, the header of one of the library's sources is the library's. */
static bool may_be_public(const json_object *build, const char *path)
{
    g_autofree char *stem = text_capture(path, "(/[^/]+\\.)\\w+$");
    if (!tree_is_auxiliary(build, path))
        return true;
    if (tree_is_in_auxiliary_folder(build, path) || !json_member(build, "library_files"))
        return false;
    json_object_object_foreach (json_member(build, "library_files"), source, flag)
        if (flag && stem && g_str_has_prefix(strrchr(source, '/'), stem))
            return true;
    return false;
}

/* A dependency that was built and installed has its headers twice. */
static void leave_out_dependencies(const json_object *build, GPtrArray *headers)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    each_of (char, path, headers)
        if (tree_is_dependency(build, path))
            g_hash_table_add(names, strrchr(path, '/'));
    each_of (char, path, headers)
        if (!tree_is_dependency(build, path) &&
            (path_within(path, json_text(build, "tree")) || !g_hash_table_contains(names, strrchr(path, '/'))))
            g_ptr_array_add(own, path);
    if (own->len == 0)
        return;
    g_ptr_array_set_size(headers, 0);
    g_ptr_array_extend(headers, own, NULL, NULL);
}

bool products_find_headers(json_object *spec, json_object *build, GError **error)
{
    g_autoptr(GPtrArray) files = files_below(json_text(build, "work")), headers = g_ptr_array_new();
    json_object *named = json_member(spec, "headers");
    each_of (char, path, files)
        if (tree_is_header(path) && !strpbrk(path, "\"\n") &&
            !tree_matches(build, json_member(spec, "exclude"), path) &&
            (json_count(named) ? tree_matches(build, named, path) && !strstr(path, "/staged/")
                               : may_be_public(build, path)))
            g_ptr_array_add(headers, path);
    if (!json_count(named))
        leave_out_dependencies(build, headers);
    g_autoptr(GPtrArray) installed = json_count(named) ? NULL : installed_names(build, files);
    add_installed(build, headers, installed);
    for (int round = json_count(named) ? 2 : 0; round < 3 && !json_member(build, "includes"); round++) {
        each_of (const char, path, headers) {
            const char *inside = tree_short_path(build, path);
            bool is_private =
                text_matches(inside, "(?i)priv|intern|impl|detail|compat|third.?party|vendor|(^|/)config\\.h");
            if (round == 2 || (!is_private && (round == 1 || text_matches(inside, "(^|/)include/"))))
                add_header(build, path, usual_spelling(build, path));
        }
    }
    if (!json_member(build, "includes"))
        return fail_usage(error, json_count(named) ? "no file matches headers:; write paths from the top of the source"
                                                   : "the library has no header; name its interface with headers:");
    json_object_array_sort(json_member(build, "includes"), outermost_first);
    return true;
}
