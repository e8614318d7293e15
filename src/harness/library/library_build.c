/*
 * A build's directory has source.tar, the log, work/ with the built tree, build.json, api.json, seeds/, and the lists
 * tracked.json and private.json. Include paths, macros and system libraries come from the recorded commands, and from
 * .pc and .la files.
 */
#include "harness/library/library_build.h"

#include <stdio.h>
#include <unistd.h>

#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "harness/library/build_fingerprint.h"
#include "harness/library/build_products.h"
#include "harness/library/build_recipe.h"
#include "harness/library/downloads.h"
#include "harness/library/embedded_files.h"
#include "harness/library/library_analysis.h"
#include "harness/library/library_seeds.h"
#include "harness/library/oss_fuzz.h"
#include "harness/library/private_files.h"
#include "harness/library/public_headers.h"
#include "harness/library/source_edits.h"
#include "harness/library/source_fetch.h"
#include "harness/library/source_tree.h"
#include "harness/library/toolchain.h"
#include "harness/library/tracked_files.h"

#define BUILD_SECONDS (6 * 3600)
#define MOST_LOG_BYTES (256 << 20)
#define ID_LENGTH 12

json_object *library_build_load(const char *directory, GError **error)
{
    g_autofree char *path = path_join(directory, "build.json");
    return json_load(path, error);
}

static bool unpack(json_object *build, GError **error)
{
    const char *work = json_text(build, "work");
    g_autofree char *src = path_join(work, "src"), *log = path_join(work, "log");
    remove_tree(work);
    return make_directory(src, 0755, error) && make_directory(log, 0755, error) &&
           fetch_unpack(json_text(build, "tar"), src, error);
}

static void append_names(GString *text, const char *what, json_object *names)
{
    json_each (name, names)
        g_string_append_printf(text, "%s %s", name_index == 0 ? what : "", json_object_get_string(name));
    g_string_append(text, json_count(names) ? "; " : "");
}

/* A build system's own last words often do not name the module that it lacks. */
static char *describe_missing(json_object *build, const char *output)
{
    g_autoptr(json_object) modules = json_object_new_array();
    text_each_match (
        match, output,
        "(?|No package '([\\w.+-]+)' found|Package '([\\w.+-]+)', required by '.*', not found|"
        "Package ([\\w.+-]+) was not found in the pkg-config|Dependency \"([\\w.+-]+)\" not found.*pkgconfig)") {
        g_autofree char *name = g_match_info_fetch(match, 1);
        json_include_text(modules, name);
    }
    GString *text = g_string_new(NULL);
    append_names(text, "pkg-config lacks these modules, so install their development packages:", modules);
    append_names(text, "these packages of its Dockerfile are not installed:", json_member(build, "missing_packages"));
    return g_string_free(text, FALSE);
}

static bool run_script(json_object *spec, json_object *build, json_object *way, const char *log, ReadWatch *watch,
                       GError **error)
{
    const char *work = json_text(build, "work");
    g_autofree char *script = path_join(json_text(build, "directory"), "build-library.sh");
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    add_words(words, "bash", script, work, json_text(way, "directory"), json_text(way, "system"));
    json_each (option, json_member(way, "args"))
        add_words(words, json_object_get_string(option));
    g_auto(GStrv) argv = g_strv_builder_end(words);
    const char *mode = json_text(spec, "oss_fuzz_project") ? " -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION" : "";
    g_autofree char *sanitizers = toolchain_sanitizer_flags(build);
    g_autofree char *flags = g_strconcat(TOOLCHAIN_FLAGS " " TOOLCHAIN_COVERAGE_FLAGS, sanitizers, mode, NULL);
    g_autofree char *c_flags = g_strconcat("CFLAGS=", flags, NULL), *cxx_flags = g_strconcat("CXXFLAGS=", flags, NULL);
    const char *sanitizer = json_has_text(json_member(build, "sanitizers"), "memory") ? "SANITIZER=memory" : NULL;
    g_autofree char *src = path_join(work, "src"), *out = path_join(work, "out"), *scratch = path_join(work, "build");
    bool is_image = json_text(build, "command") && g_str_equal(json_text(way, "system"), "command");
    if (!make_directory(out, 0755, error) || !make_directory(scratch, 0755, error))
        return false;
    g_autofree char *compile_log = g_strdup_printf("COMPILE_LOG=%s/log", work);
    Sandbox sandbox = {.writable = WORDS(work),
                       .readable = WORDS(script),
                       .aliases = is_image ? WORDS(src, "/src", out, "/out", scratch, "/work") : NULL,
                       .env = WORDS("CC=clang", "CXX=clang++", c_flags, cxx_flags, compile_log,
                                    "LLVM_PROFILE_FILE=/dev/null", sanitizer)};
    g_autoptr(Child) child = write_text(script, build_library_script, error)
                                 ? sandbox_spawn(&sandbox, &(ChildOptions){.argv = argv, .log_file = log}, error)
                                 : NULL;
    if (!child || ((watch ? read_watch_wait(watch, child, BUILD_SECONDS) : child_wait(child, BUILD_SECONDS)) &&
                   child_succeeded(child)))
        return child != NULL;
    g_autofree char *output = read_text(log, MOST_LOG_BYTES), *errors = toolchain_errors(build, output);
    g_autofree char *missing = describe_missing(build, output);
    return fail(error, "the build (%s) failed: %s; %sthe whole log is %s", json_text(way, "system"), errors, missing,
                log);
}

/* A build that fails in a tool or test may still have made the library. */
static json_object *build_one_way(json_object *spec, json_object *start, json_object *way, json_object **api,
                                  GError **error)
{
    g_autoptr(json_object) build = NULL;
    json_object_deep_copy(start, &build, NULL);
    json_object_object_add(build, "way", json_object_get(way));
    g_autofree char *log = g_strdup_printf("%s/%s.log", json_text(build, "directory"), json_text(way, "system"));
    g_autoptr(GError) failure = NULL, later = NULL;
    g_autofree char *src = path_join(json_text(build, "work"), "src");
    g_autoptr(PrivateFiles) private = private_files_new(build);
    g_autoptr(ReadWatch) watch = NULL;
    if (private_files_exist(private) && !(watch = read_watch_new(src, error)))
        return NULL;
    remove(log);
    log_info("building %s with %s", json_text(spec, "project"), json_text(way, "system"));
    double started = seconds_now();
    run_script(spec, build, way, log, watch, &failure);
    json_set_number(build, "seconds", seconds_now() - started);
    json_set_number(build, "built_at", seconds_since_epoch());
    private_files_withhold(private, spec, build, watch);
    bool has_products = products_learn(build, &later);
    bool has_archive =
        has_products &&
        g_str_has_suffix(json_object_get_string(json_object_array_get_idx(json_member(build, "archives"), 0)), ".a");
    if (has_products && (!failure || has_archive) && products_find_headers(spec, build, &later) &&
        (*api = library_analyse(spec, build, private, &later)) && private_files_save(private, build, *api, &later)) {
        if (failure)
            log_warning("going on with the archives that were made, though %s", failure->message);
        return g_steal_pointer(&build);
    }
    g_propagate_error(error, failure ? g_steal_pointer(&failure) : g_steal_pointer(&later));
    return NULL;
}

/* A build that is made again goes the way that it went before. */
static json_object *choose_ways(json_object *spec, json_object *start)
{
    if (!json_member(start, "way"))
        return recipe_ways(spec, start);
    json_object *ways = json_object_new_array();
    json_object_array_add(ways, json_object_get(json_member(start, "way")));
    return ways;
}

static json_object *build_anew(json_object *spec, json_object *start, GError **error)
{
    g_autoptr(json_object) ways =
        edits_set_aside(start, error) && unpack(start, error) ? choose_ways(spec, start) : NULL;
    g_autoptr(json_object) build = NULL, api = NULL;
    if (ways && json_count(ways) == 0)
        fail_usage(error, "the source has no CMakeLists.txt, meson.build, configure.ac, Makefile, or C or C++ file; "
                          "add a build: command");
    json_each (package, json_member(start, "missing_packages"))
        log_warning("the project's Dockerfile installs %s, which is missing here", json_object_get_string(package));
    g_autoptr(GError) first = NULL;
    /* OSS-Fuzz's script may need what only its image has, and then leaves no library or the wrong one. */
    bool is_script = json_text(start, "command") && !json_text(spec, "build");
    json_each (way, ways) {
        if (build ||
            (way_index > 0 && ((!is_script && error_exit_status(first) == AAFL_ERROR_USAGE) || !unpack(start, NULL))))
            break;
        if (is_script && way_index == 1)
            log_warning("trying the library's own build system in place of OSS-Fuzz's script: %s", first->message);
        else if (first && way_index == 1)
            log_info("trying another way to build it: %s", first->message);
        build = build_one_way(spec, start, way, &api, first ? NULL : &first);
    }
    if (!build) {
        if (first)
            g_propagate_error(error, g_steal_pointer(&first));
        return NULL;
    }
    json_object_object_add(build, "configurations", recipe_configurations(build));
    if (json_text(spec, "oss_fuzz_project") && !json_member(build, "snapshot"))
        json_object_object_add(build, "snapshot", oss_fuzz_fetch_snapshot(spec, json_text(build, "directory")));
    json_object_object_del(build, "symbols");
    json_object_object_del(build, "compiled");
    json_object_object_del(build, "users");
    json_object_object_del(build, "archived");
    fingerprint_take(build);
    return edits_keep(build, error) && seeds_collect(spec, build, api, error) ? g_steal_pointer(&build) : NULL;
}

/* Seeds and harnesses may lie beside the arena file, where the source's hash does not see them. */
static void add_given_files(json_object *spec, json_object *hashes)
{
    for (char **key = WORDS("seeds", "harnesses", "config.pin"); *key; key++) {
        json_each (name, json_member(spec, *key)) {
            g_autoptr(GPtrArray) files = tree_files_beside(spec, json_object_get_string(name));
            each_of (const char, path, files) {
                g_autoptr(GBytes) content = read_bytes(path, SEEDS_MOST_BYTES);
                g_autofree char *hash = content ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA1, content) : NULL;
                if (hash)
                    json_append_text(hashes, hash);
            }
        }
    }
}

static char *directory_for(json_object *spec, json_object *fetched)
{
    g_autoptr(json_object) causes = json_object_new_object();
    json_share(causes, spec, "build", "configure_args", "configuration_args", "headers", "harnesses", "config.pin",
               "seeds", "exclude", "read_only", "oss_fuzz_project", "sanitizers", NULL);
    json_share(causes, fetched, "hash", "command", NULL);
    add_given_files(spec, json_list(causes, "given"));
    json_set_text(causes, "version", PACKAGE_VERSION);
    g_autofree char *id = g_compute_checksum_for_string(G_CHECKSUM_SHA256, json_line(causes), -1);
    id[ID_LENGTH] = '\0';
    return path_join(json_text(spec, "project_directory"), "builds", id);
}

/* From the directory's source.tar. `earlier` (or NULL) is the build that was there. */
static json_object *build_in(json_object *spec, json_object *fetched, const char *directory, json_object *earlier,
                             GError **error)
{
    g_autofree char *tar = path_join(directory, "source.tar"), *work = path_join(directory, "work");
    g_autofree char *src = path_join(work, "src"), *top = g_canonicalize_filename(json_text(fetched, "workdir"), src);
    g_autoptr(json_object) start = json_object_new_object();
    json_share(start, fetched, "hash", "workdir", "command", "missing_packages", NULL);
    json_share(start, spec, "exclude", "configuration_args", "sanitizers", NULL);
    if (earlier) {
        log_info("the files or the compiler of the build in %s have changed, so it is made again", directory);
        json_share(start, earlier, "way", "exclude", "snapshot", NULL);
    }
    json_set_text(start, "directory", directory);
    json_set_text(start, "tar", tar);
    json_set_text(start, "work", work);
    json_set_text(start, "tree", top);
    return build_anew(spec, start, error);
}

/* A build of 0.1.0 has no list of tracked files, which then counts as empty. */
static bool take_source(const json_object *fetched, const char *directory, GError **error)
{
    g_autofree char *origin = g_path_get_dirname(json_text(fetched, "tar"));
    for (char **name = WORDS(TRACKED_LIST, "source.tar"); *name; name++) {
        g_autofree char *from = path_join(origin, *name), *to = path_join(directory, *name);
        if (!g_file_test(to, G_FILE_TEST_EXISTS) && g_file_test(from, G_FILE_TEST_EXISTS) && link(from, to) < 0)
            return fail_errno(error, "cannot write %s", to);
    }
    return true;
}

static json_object *build_fetched(json_object *spec, json_object *fetched, const char *directory, GError **error)
{
    g_autofree char *record = path_join(directory, "build.json");
    g_autoptr(json_object) earlier = json_flag(spec, "force") ? NULL : json_load(record, NULL);
    json_object *build = NULL;
    if (earlier && fingerprint_holds(earlier, directory)) {
        build = g_steal_pointer(&earlier);
        json_set_number(build, "built_at", seconds_since_epoch());
    } else {
        if (!earlier)
            remove(record);
        if (!make_directory(directory, 0755, error) || !take_source(fetched, directory, error))
            return NULL;
        build = build_in(spec, fetched, directory, earlier, error);
    }
    /* The same files may have a longer history by now. */
    if (build)
        json_share(build, fetched, "changes", NULL);
    if (build && !json_save(build, record, error))
        g_clear_pointer(&build, json_object_put);
    return build;
}

/* A build serves as the fetched source of another, or of itself. NULL if it has lost that source. */
static json_object *source_of_build(const char *directory)
{
    g_autofree char *tar = directory ? path_join(directory, "source.tar") : NULL;
    json_object *fetched = tar && g_file_test(tar, G_FILE_TEST_EXISTS) ? library_build_load(directory, NULL) : NULL;
    if (fetched)
        json_set_text(fetched, "tar", tar);
    return fetched;
}

/* If the source is out of reach, a resumed run goes on with the copy that it has, and *directory is that build's. */
static json_object *current_source(json_object *spec, const char *scratch, char **directory, GError **error)
{
    json_object *fetched = source_of_build(json_text(spec, "base_build"));
    g_autoptr(GError) cause = NULL;
    if (fetched || (make_directory(scratch, 0700, &cause) && (fetched = fetch_source(spec, scratch, &cause)))) {
        *directory = directory_for(spec, fetched);
    } else if ((fetched = source_of_build(json_text(spec, "built_before")))) {
        log_warning("going on with the source as it was, so no fix is noticed: %s", cause->message);
        *directory = g_strdup(json_text(spec, "built_before"));
    } else {
        g_propagate_error(error, g_steal_pointer(&cause));
    }
    return fetched;
}

json_object *library_build(json_object *spec, GError **error)
{
    const char *project = json_text(spec, "project_directory");
    g_autofree char *lock = path_join(project, "build.lock"), *scratch = path_join(project, "fetching");
    if (!make_directory(project, 0700, error))
        return NULL;
    int held = lock_file(lock, BUILD_SECONDS, error);
    if (held < 0)
        return NULL;
    remove_tree(scratch);
    g_autofree char *directory = NULL;
    g_autoptr(json_object) fetched = current_source(spec, scratch, &directory, error);
    json_object *build = fetched ? build_fetched(spec, fetched, directory, error) : NULL;
    remove_tree(scratch);
    close(held);
    return build;
}
