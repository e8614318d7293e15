#include "harness/library/library_analysis.h"

#include <stdio.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/installed_paths.h"
#include "common/base/lists.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "harness/library/branch_coverage.h"
#include "harness/library/counted_files.h"
#include "harness/library/source_tree.h"
#include "harness/library/toolchain.h"

#define READER_SECONDS 600
#define MOST_USERS 300
#define MOST_OWN_HARNESSES 64
#define MOST_HELPERS 16
#define MOST_SOURCE_BYTES (4 << 20)
#define DEFINES_HARNESS "\\bLLVMFuzzerTestOneInput\\s*\\([^;{]*\\{"
#define DEFINES_MAIN "\\bmain\\s*\\([^;{]*\\{"

static bool file_matches(const char *path, const char *pattern)
{
    g_autofree char *text = tree_is_source(path) ? read_text(path, MOST_SOURCE_BYTES) : NULL;
    return text_matches(text, pattern);
}

/* libclang does not find the compiler's own headers by itself. */
static json_object *parse_flags(json_object *own, const char *resources, const char *dialect)
{
    json_object *flags = json_object_new_array();
    for (char **word = WORDS("-w", TOOLCHAIN_LENIENT, "-ferror-limit=0", "-fparse-all-comments", "-resource-dir",
                             resources, dialect);
         *word; word++)
        json_append_text(flags, *word);
    json_each (flag, own)
        json_object_array_add(flags, json_object_get(flag));
    return flags;
}

static json_object *reader_request(json_object *build, GPtrArray *files, const PrivateFiles *private,
                                   const char *resources, const char *output)
{
    json_object *request = json_object_new_object();
    json_share(request, build, "includes", "symbols", "cxx", NULL);
    json_set_text(request, "root", json_text(build, "work"));
    json_set_text(request, "output", output);
    json_object_object_add(request, "c_flags", parse_flags(json_member(build, "flags"), resources, NULL));
    json_object_object_add(request, "cxx_flags",
                           parse_flags(json_member(build, "flags"), resources, json_text(build, "dialect")));
    json_object *compiled = json_map(build, "compiled");
    each_of (const char, path, files) {
        bool is_library = json_member(compiled, path) && !tree_is_auxiliary(build, path);
        if (is_library) {
            json_object *source = json_append_map(json_list(request, "sources"));
            json_set_text(source, "path", path);
            json_object_object_add(source, "flags", parse_flags(json_member(compiled, path), resources, NULL));
        }
        bool is_example = tree_is_source(path) && path_within(path, json_text(build, "tree")) &&
                          !private_files_is_untracked(private, path) &&
                          (tree_is_auxiliary(build, path) || file_matches(path, DEFINES_MAIN));
        if (json_count(json_list(request, "users")) < MOST_USERS && (is_example || file_matches(path, DEFINES_HARNESS)))
            json_append_text(json_list(request, "users"), path);
    }
    json_share(build, request, "users", NULL);
    return request;
}

static json_object *read_api(json_object *build, GPtrArray *files, const PrivateFiles *private, const char *scratch,
                             GError **error)
{
    g_autofree char *reader = path_of_part(PART_READER, error), *resources = NULL;
    if (!reader || !toolchain_run(build, scratch, WORDS("clang", "-print-resource-dir"), &resources, error))
        return NULL;
    g_autofree char *written = path_join(scratch, "api.json"),
                    *kept = path_join(json_text(build, "directory"), "api.json");
    g_autoptr(json_object) request = reader_request(build, files, private, g_strstrip(resources), written);
    if (!sandbox_run(&(Sandbox){.writable = WORDS(scratch), .readable = WORDS(json_text(build, "work"), reader)},
                     &(ChildOptions){.argv = WORDS(reader), .input = json_line(request)}, READER_SECONDS, NULL, error))
        return NULL;
    g_autoptr(json_object) api = json_load(written, error);
    json_object *broken = api ? json_map(api, "broken_headers") : NULL;
    if (!broken)
        return NULL;
    json_object_object_foreach (broken, header, message)
        log_warning("leaving out %s, which does not compile beside the other headers: %s", header,
                    json_object_get_string(message));
    if (!json_count(json_member(api, "functions"))) {
        fail_usage(error, "the headers declare no function that the build defines; name the right ones with headers:");
        return NULL;
    }
    json_each (path, json_member(api, "header_files"))
        tree_add_to_library(build, json_object_get_string(path));
    return json_save(api, kept, error) ? g_steal_pointer(&api) : NULL;
}

/* An empty program shows that the library links, and which branches it has. */
static bool map_branches(json_object *build, json_object *api, const char *scratch, GError **error)
{
    g_autofree char *source = path_join(scratch, "empty.cc"), *program = path_join(scratch, "empty");
    g_autofree char *profile = path_join(scratch, "default.profraw"), *output = NULL;
    if (!write_text(source, "int main() {}\n", error))
        return false;
    if (!toolchain_link(build, WORDS(source), program, &output, NULL)) {
        g_autofree char *errors = toolchain_errors(build, output);
        return fail(error, "the library does not link: %s", errors);
    }
    return toolchain_run(build, scratch, WORDS("env", "ASAN_OPTIONS=detect_leaks=0", program), NULL, error) &&
           coverage_map_nodes(build, json_member(api, "nodes"), program, profile, error);
}

static void add_own_harness(json_object *build, const char *path)
{
    json_object *harnesses = json_list(build, "own_harnesses");
    json_each (known, harnesses)
        if (g_str_equal(json_text(known, "path"), path))
            return;
    if (json_count(harnesses) >= MOST_OWN_HARNESSES)
        return;
    json_object *harness = json_append_map(harnesses);
    json_set_text(harness, "path", path);
    json_object_object_add(harness, "flags", json_object_get(json_member(json_member(build, "compiled"), path)));
    g_autofree char *directory = g_path_get_dirname(path), *text = read_text(path, MOST_SOURCE_BYTES);
    /* The source that goes with a header beside it is linked too. */
    text_each_match (match, text, "^\\s*#\\s*include\\s*\"([\\w.-]+)\\.h\\w*\"") {
        g_autofree char *stem = g_match_info_fetch(match, 1);
        for (char **ending = WORDS(".c", ".cc", ".cpp"); *ending; ending++) {
            g_autofree char *helper = g_strconcat(directory, "/", stem, *ending, NULL);
            bool is_library = json_member(json_member(build, "compiled"), helper) && !tree_is_auxiliary(build, helper);
            if (!is_library && json_count(json_list(harness, "helpers")) < MOST_HELPERS && file_matches(helper, ".") &&
                !file_matches(helper, DEFINES_HARNESS))
                json_include_text(json_list(harness, "helpers"), helper);
        }
    }
}

static bool add_named_harnesses(json_object *spec, json_object *build, GPtrArray *files, json_object *names,
                                GError **error)
{
    json_each (name, names) {
        g_autoptr(GPtrArray) outside = tree_files_beside(spec, json_object_get_string(name)), found = g_ptr_array_new();
        each_of (char, path, files)
            if (tree_matches_one(build, json_object_get_string(name), path) && file_matches(path, DEFINES_HARNESS))
                g_ptr_array_add(found, path);
        each_of (char, path, found->len ? NULL : outside)
            if (file_matches(path, DEFINES_HARNESS))
                g_ptr_array_add(found, path);
        if (found->len == 0)
            return fail_usage(error, "no harness is at %s, in the source or beside the arena file",
                              json_object_get_string(name));
        each_of (const char, path, found)
            add_own_harness(build, path);
    }
    return true;
}

json_object *library_analyse(json_object *spec, json_object *build, const PrivateFiles *private, GError **error)
{
    g_autofree char *scratch = path_join(json_text(build, "directory"), "scratch"),
                    *src = path_join(json_text(build, "work"), "src");
    g_autoptr(GPtrArray) files = files_below(json_text(build, "work"));
    g_autoptr(json_object) api =
        make_directory(scratch, 0755, error) ? read_api(build, files, private, scratch, error) : NULL;
    if (api)
        counted_files_choose(build, api);
    if (!api || !toolchain_guard_network(build, error) || !map_branches(build, api, scratch, error) ||
        !add_named_harnesses(spec, build, files, json_member(spec, "harnesses"), error) ||
        !add_named_harnesses(spec, build, files, json_member(spec, "config.pin"), error))
        return NULL;
    each_of (const char, path, json_member(spec, "harnesses") ? NULL : files)
        if (path_within(path, src) && !tree_matches(build, json_member(spec, "exclude"), path) &&
            (!tree_is_dependency(build, path) || json_member(json_member(build, "compiled"), path)) &&
            file_matches(path, DEFINES_HARNESS))
            add_own_harness(build, path);
    remove_tree(scratch);
    return g_steal_pointer(&api);
}
