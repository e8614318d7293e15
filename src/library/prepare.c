#include "library/prepare.h"

#include <stdio.h>
#include <unistd.h>

#include "base/duration.h"
#include "base/error.h"
#include "base/files.h"
#include "base/lists.h"
#include "base/log.h"
#include "library/fetch.h"
#include "library/oss_fuzz.h"
#include "library/products.h"
#include "library/recipe.h"
#include "library/seeds.h"
#include "library/survey.h"
#include "library/texts.h"
#include "library/toolchain.h"
#include "library/tree.h"

#define BUILD_SECONDS (6 * 3600)
#define MOST_LOG_BYTES (256 << 20)
#define ID_LENGTH 12

json_object *prepare_load(const char *directory, GError **error)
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

static bool run_script(json_object *order, json_object *build, json_object *way, const char *log, GError **error)
{
    const char *work = json_text(build, "work");
    g_autofree char *script = path_join(json_text(build, "directory"), "build-library.sh");
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    add_words(words, "bash", script, work, json_text(way, "directory"), json_text(way, "system"));
    json_each (option, json_member(way, "args"))
        add_words(words, json_object_get_string(option));
    g_auto(GStrv) argv = g_strv_builder_end(words);
    const char *mode = json_text(order, "oss_fuzz_project") ? " -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION" : "";
    g_autofree char *cxx_flags = g_strconcat("CXXFLAGS=" TOOLCHAIN_FLAGS " " TOOLCHAIN_COVERAGE_FLAGS, mode, NULL);
    g_autofree char *c_flags = g_strconcat("CFLAGS=" TOOLCHAIN_FLAGS " " TOOLCHAIN_COVERAGE_FLAGS, mode, NULL);
    g_autofree char *compile_log = g_strdup_printf("COMPILE_LOG=%s/log", work);
    Sandbox sandbox = {
        .writable = WORDS(work),
        .readable = WORDS(script),
        .env = WORDS("CC=clang", "CXX=clang++", c_flags, cxx_flags, compile_log, "LLVM_PROFILE_FILE=/dev/null")};
    g_autoptr(Child) child = write_text(script, build_library_script, error)
                                 ? sandbox_spawn(&sandbox, &(ChildOptions){.argv = argv, .log_file = log}, error)
                                 : NULL;
    if (!child || (child_wait(child, BUILD_SECONDS) && child_succeeded(child)))
        return child != NULL;
    g_autofree char *output = read_text(log, MOST_LOG_BYTES), *errors = toolchain_errors(build, output);
    g_auto(GStrv) packages = json_texts(build, "missing_packages");
    g_autofree char *missing = g_strjoinv(" ", packages);
    return fail(error, "the build (%s) failed: %s; %s%s%sthe whole log is %s", json_text(way, "system"), errors,
                *missing ? "these packages of its Dockerfile are not installed: " : "", missing, *missing ? "; " : "",
                log);
}

/* A build that fails in a tool or test may still have made the library. */
static json_object *build_one_way(json_object *order, json_object *start, json_object *way, json_object **api,
                                  GError **error)
{
    g_autoptr(json_object) build = NULL;
    json_object_deep_copy(start, &build, NULL);
    json_object_object_add(build, "way", json_object_get(way));
    g_autofree char *log = g_strdup_printf("%s/%s.log", json_text(build, "directory"), json_text(way, "system"));
    g_autoptr(GError) failure = NULL, later = NULL;
    remove(log);
    log_info("building %s with %s", json_text(order, "project"), json_text(way, "system"));
    double started = seconds_now();
    run_script(order, build, way, log, &failure);
    json_set_number(build, "seconds", seconds_now() - started);
    json_set_number(build, "built_at", seconds_since_epoch());
    bool has_products = products_learn(build, &later);
    bool has_archive =
        has_products &&
        g_str_has_suffix(json_object_get_string(json_object_array_get_idx(json_member(build, "archives"), 0)), ".a");
    if (has_products && (!failure || has_archive) && products_find_headers(order, build, &later) &&
        (*api = survey_library(order, build, &later))) {
        if (failure)
            log_warning("going on with the archives that were made, though %s", failure->message);
        return g_steal_pointer(&build);
    }
    g_propagate_error(error, failure ? g_steal_pointer(&failure) : g_steal_pointer(&later));
    return NULL;
}

static json_object *build_anew(json_object *order, json_object *start, GError **error)
{
    g_autoptr(json_object) ways = unpack(start, error) ? recipe_ways(order, start) : NULL, build = NULL, api = NULL;
    if (ways && json_count(ways) == 0)
        fail_usage(error, "the source has no CMakeLists.txt, meson.build, configure.ac, Makefile, or C or C++ file; "
                          "add a build: command");
    json_each (package, json_member(start, "missing_packages"))
        log_warning("the project's Dockerfile installs %s, which is missing here", json_object_get_string(package));
    g_autoptr(GError) first = NULL;
    json_each (way, ways)
        if (!build && (way_index == 0 || (error_exit_status(first) != AAFL_ERROR_USAGE && unpack(start, NULL))))
            build = build_one_way(order, start, way, &api, first ? NULL : &first);
    if (!build) {
        if (first)
            g_propagate_error(error, g_steal_pointer(&first));
        return NULL;
    }
    json_object_object_add(build, "configurations", recipe_configurations(build));
    if (json_text(order, "oss_fuzz_project"))
        json_object_object_add(build, "snapshot", oss_fuzz_fetch_snapshot(order, json_text(build, "directory")));
    json_object_object_del(build, "symbols");
    json_object_object_del(build, "compiled");
    return seeds_collect(order, build, api, error) ? g_steal_pointer(&build) : NULL;
}

/* Seeds and harnesses may lie beside the arena file, where the source's hash does not see them. */
static void add_given_files(json_object *order, json_object *hashes)
{
    for (char **key = WORDS("seeds", "harnesses", "config.pin"); *key; key++) {
        json_each (name, json_member(order, *key)) {
            g_autoptr(GPtrArray) files = tree_files_beside(order, json_object_get_string(name));
            each_of (const char, path, files) {
                g_autoptr(GBytes) content = read_bytes(path, SEEDS_MOST_BYTES);
                g_autofree char *hash = content ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA1, content) : NULL;
                if (hash)
                    json_append_text(hashes, hash);
            }
        }
    }
}

static char *directory_for(json_object *order, json_object *fetched)
{
    g_autoptr(json_object) causes = json_object_new_object();
    json_share(causes, order, "build", "configure_args", "configuration_args", "headers", "harnesses", "config.pin",
               "seeds", "exclude", "read_only", "oss_fuzz_project", "project_directory", NULL);
    json_share(causes, fetched, "hash", "command", NULL);
    add_given_files(order, json_list(causes, "given"));
    json_set_text(causes, "version", PACKAGE_VERSION);
    g_autofree char *id = g_compute_checksum_for_string(G_CHECKSUM_SHA256, json_line(causes), -1);
    id[ID_LENGTH] = '\0';
    return path_join(json_text(order, "project_directory"), "builds", id);
}

static json_object *build_fetched(json_object *order, json_object *fetched, GError **error)
{
    g_autofree char *directory = directory_for(order, fetched), *record = path_join(directory, "build.json");
    g_autofree char *tar = path_join(directory, "source.tar"), *work = path_join(directory, "work");
    g_autofree char *src = path_join(work, "src"), *top = g_canonicalize_filename(json_text(fetched, "workdir"), src);
    json_object *build = json_flag(order, "force") ? NULL : json_load(record, NULL);
    if (build) {
        json_set_number(build, "built_at", seconds_since_epoch());
    } else {
        remove(record);
        if (!make_directory(directory, 0755, error) ||
            (link(json_text(fetched, "tar"), tar) < 0 && !g_file_test(tar, G_FILE_TEST_EXISTS) &&
             !fail_errno(error, "cannot write %s", tar)))
            return NULL;
        g_autoptr(json_object) start = json_object_new_object();
        json_share(start, fetched, "hash", "workdir", "command", "missing_packages", NULL);
        json_share(start, order, "exclude", NULL);
        json_set_text(start, "directory", directory);
        json_set_text(start, "tar", tar);
        json_set_text(start, "work", work);
        json_set_text(start, "tree", top);
        build = build_anew(order, start, error);
    }
    /* The same files may have a longer history by now. */
    if (build)
        json_share(build, fetched, "changes", NULL);
    if (build && !json_save(build, record, error))
        g_clear_pointer(&build, json_object_put);
    return build;
}

json_object *prepare_library(json_object *order, GError **error)
{
    const char *project = json_text(order, "project_directory"), *base = json_text(order, "base_build");
    json_object *before =
        json_text(order, "built_before") ? prepare_load(json_text(order, "built_before"), NULL) : NULL;
    if (before)
        return before;
    g_autofree char *lock = path_join(project, "build.lock"), *scratch = path_join(project, "fetching");
    if (!make_directory(project, 0700, error))
        return NULL;
    int held = lock_file(lock, BUILD_SECONDS, error);
    if (held < 0)
        return NULL;
    remove_tree(scratch);
    g_autoptr(json_object) fetched = NULL;
    if (base && (fetched = prepare_load(base, error))) {
        g_autofree char *tar = path_join(base, "source.tar");
        json_set_text(fetched, "tar", tar);
    } else if (!base && make_directory(scratch, 0700, error)) {
        fetched = fetch_source(order, scratch, error);
    }
    json_object *build = fetched ? build_fetched(order, fetched, error) : NULL;
    remove_tree(scratch);
    close(held);
    return build;
}
