#include "harness/library/source_tree.h"

#include <fnmatch.h>
#include <string.h>

#include "common/base/files.h"
#include "common/base/text.h"
#include "common/config/assignments.h"

bool tree_is_source(const char *path)
{
    return g_str_has_suffix(path, ".c") || tree_is_cxx(path);
}

bool tree_is_cxx(const char *path)
{
    return text_matches(path, "\\.(cc|cpp|cxx|c\\+\\+|C)$");
}

bool tree_is_header(const char *path)
{
    return text_matches(path, "\\.(h|hh|hpp|hxx)$");
}

bool tree_is_code(const char *path)
{
    return tree_is_source(path) || tree_is_header(path) || text_matches(path, "\\.(inc|inl|ipp|tcc|def)$");
}

bool tree_is_library(const json_object *build, const char *path)
{
    return json_flag(json_member(build, "library_files"), path);
}

void tree_add_to_library(json_object *build, const char *path)
{
    json_set_flag(json_map(build, "library_files"), path, true);
}

const char *tree_short_path(const json_object *build, const char *path)
{
    const char *inside = path_within(path, json_text(build, "tree"));
    inside = inside ? inside : path_within(path, json_text(build, "work"));
    return inside ? inside : path;
}

bool tree_is_in_auxiliary_folder(const json_object *build, const char *path)
{
    return text_matches(tree_short_path(build, path),
                        "(?i)(^|/)((unit_?)?test(s|ing|suite)?|examples?|samples?|demos?|(oss[-_]?)?fuzz(ing|ers?)?|"
                        "bench(marks?)?|docs?|contrib|staged|CMakeTmp|meson-private)/");
}

bool tree_is_auxiliary(const json_object *build, const char *path)
{
    return !tree_is_library(build, path) &&
           (tree_is_in_auxiliary_folder(build, path) ||
            text_matches(tree_short_path(build, path), "(?i)(^|[/_-])(test|example|fuzz(er)?)s?([_-][^/]*)?\\.\\w+$"));
}

bool tree_is_dependency(const json_object *build, const char *path)
{
    const char *inside = path_within(path, json_text(build, "work"));
    return (text_matches(inside, "^src/[^/]+/") && !path_within(path, json_text(build, "tree"))) ||
           (inside && text_matches(tree_short_path(build, path),
                                   "(?i)(^|/)((third|3rd)[-_]?party|vendor(ed)?|extern(als?)?|_?deps|subprojects)/"));
}

GPtrArray *tree_files_beside(const json_object *spec, const char *name)
{
    g_autofree char *written = config_resolve_path(name, json_text(spec, "directory")), *path = real_path(written);
    GPtrArray *files = files_below(path);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        g_ptr_array_add(files, g_steal_pointer(&path));
    return files;
}

bool tree_matches_one(const json_object *build, const char *written, const char *path)
{
    g_autofree char *pattern = text_capture(written, "^(?:\\./|\\*\\*/)*(.*?)/*$");
    for (const char *part = tree_short_path(build, path); part;
         part = strchr(pattern, '/') || !strchr(part, '/') ? NULL : strchr(part, '/') + 1)
        if (fnmatch(pattern, part, FNM_LEADING_DIR) == 0)
            return true;
    return false;
}

bool tree_matches(const json_object *build, json_object *patterns, const char *path)
{
    json_each (pattern, patterns)
        if (tree_matches_one(build, json_object_get_string(pattern), path))
            return true;
    return false;
}
