#include "harness/bundle/bundle.h"

#include <glib/gstdio.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "harness/arena/harness_designs.h"
#include "harness/bundle/bundle_corpora.h"
#include "harness/codegen/harness_source.h"
#include "harness/library/embedded_files.h"
#include "harness/library/private_files.h"
#include "harness/library/source_fetch.h"
#include "harness/library/toolchain.h"

bool bundle_check_place(const char *out, GError **error)
{
    g_autofree char *bundle = path_join(out, "bundle"), *mark = path_join(bundle, FETCH_BUNDLE_MARK);
    if (g_file_test(bundle, G_FILE_TEST_EXISTS) && !g_file_test(mark, G_FILE_TEST_EXISTS))
        return fail_usage(error, "%s is there, and is not aafl's; move it, or choose another --out", bundle);
    g_autofree char *json = path_join(out, "report.json"), *page = path_join(out, "report.md");
    g_autoptr(json_object) report = json_load_if_it_has(json, "run_directory");
    g_autoptr(json_object) other = report ? json_object_get(report) : json_load_if_it_has(json, "generator");
    g_autoptr(ResultFolder) results = result_folder_open(out, "");
    bool is_of_arena = json_text(report, "run_directory") != NULL;
    const char *foreign = NULL;
    if (g_file_test(json, G_FILE_TEST_EXISTS) && !is_of_arena && !text_matches(json_text(other, "generator"), "^aafl "))
        foreign = json;
    /* A campaign's report may have taken the place of the JSON that went with the page. */
    if (g_file_test(page, G_FILE_TEST_EXISTS) && !is_of_arena && !result_folder_lists(results, "report.md") &&
        !g_file_test(mark, G_FILE_TEST_EXISTS))
        foreign = page;
    return foreign ? fail_usage(error, "%s is there, and is not aafl's; move it, or choose another --out", foreign)
                   : make_directory(out, 0777, error);
}

static bool put_file(ResultFolder *results, const char *from, const char *folder, const char *name, GError **error)
{
    g_autofree char *to = path_join("bundle", folder, name);
    g_autoptr(GMappedFile) file = g_mapped_file_new(from, false, error);
    g_autoptr(GBytes) content = file ? g_mapped_file_get_bytes(file) : NULL;
    return content && result_folder_put(results, to, content, error);
}

/* Paths of the build become paths below $tree. */
static void append_word(GString *script, const char *word, const char *work)
{
    g_auto(GStrv) parts = g_strsplit(word, work, -1);
    g_string_append_c(script, ' ');
    for (char **part = parts; *part; part++) {
        g_autofree char *quoted = text_matches(*part, "\\A[\\w=/.,+-]*\\z") ? g_strdup(*part) : g_shell_quote(*part);
        g_string_append_printf(script, "%s%s", part == parts ? "" : "\"$tree\"", quoted);
    }
}

static void append_words(GString *script, json_object *words, const char *work)
{
    json_each (word, words)
        append_word(script, json_object_get_string(word), work);
}

static void append_library(GString *script, const BuildConfig *config)
{
    json_object *build = config->build, *way = json_member(build, "way");
    const char *work = json_text(build, "work");
    g_string_append(script, "\nlibrary");
    for (char **word =
             WORDS(config->name, json_text(build, "workdir"), json_text(way, "directory"), json_text(way, "system"));
         *word; word++)
        append_word(script, *word, work);
    append_words(script, json_member(way, "args"), work);
    g_string_append(script, "\nflags=(");
    append_words(script, json_member(build, "flags"), work);
    append_words(script, json_member(build, "sanitizer_flags"), work);
    if (config->api->cxx && json_text(build, "dialect"))
        append_word(script, json_text(build, "dialect"), work);
    g_string_append(script, " )\ninputs=(");
    append_words(script, json_member(build, "archives"), work);
    if (json_flag(build, "uses_network"))
        g_string_append(script, " \"$bundle\"/" NETWORK_GUARD_FILE " " NETWORK_GUARD_OPTION);
    append_words(script, json_member(build, "libs"), work);
    append_words(script, json_member(build, "sanitizer_flags"), work);
    g_string_append(script, " )\n");
}

static bool add_source(const Harness *harness, const char *path, const char *file, ResultFolder *results,
                       GError **error)
{
    g_autofree char *text = NULL;
    if (!harness_is_explorer(harness))
        return put_file(results, path, "harnesses", file, error);
    if (!g_file_get_contents(path, &text, NULL, error))
        return false;
    g_autofree char *to = path_join("bundle", "harnesses", file), *header = source_header(),
                    *shorter = source_with_header(text);
    return result_folder_put_text(results, "bundle/" SOURCE_HEADER, header, error) &&
           result_folder_put_text(results, to, shorter, error);
}

static bool add_design(const Run *run, const Harness *harness, ResultFolder *results, GError **error)
{
    g_autofree char *directory = harness_directory(harness, json_text(run->spec, "run_directory"));
    g_autofree char *path = path_join(directory, DESIGN_FILE), *name = g_strconcat(harness->name, ".json", NULL);
    return harness_is_by_llm(harness) ||
           (harness_design_save(run, harness, error) && put_file(results, path, DESIGNS_FOLDER, name, error));
}

static bool add_harnesses(const Run *run, const BuildConfig *config, ResultFolder *results, GString *script,
                          GError **error)
{
    gsize start = script->len;
    each_of (Harness, harness, run->harnesses) {
        if (!harness_is_in(harness, config) || !bundle_has_harness(run, harness))
            continue;
        g_autofree char *file = g_strconcat(harness->name, strrchr(harness->source, '.'), NULL);
        g_autofree char *source = harness_source_for_bundle(harness, json_text(run->spec, "run_directory"));
        if (!add_source(harness, source, file, results, error) || !add_design(run, harness, results, error) ||
            !bundle_add_corpus(run, harness, results, error))
            return false;
        if (script->len == start)
            append_library(script, config);
        g_string_append_printf(script, "harness %s\n", file);
    }
    return true;
}

static void append_sanitizers(GString *script, const Run *run, const json_object *build)
{
    g_autofree char *flags = toolchain_sanitizer_flags(build);
    g_string_append_printf(script, "\nsanitize%s%s\n", flags, bundle_halts(run) ? " -fno-sanitize-recover=all" : "");
}

static bool add_build(const Run *run, ResultFolder *results, GError **error)
{
    json_object *build = ((BuildConfig *)run->configs->pdata[0])->build;
    g_autoptr(GString) script = g_string_new(bundle_script);
    g_autoptr(GPtrArray) builds = g_ptr_array_new();
    append_sanitizers(script, run, build);
    each_of (BuildConfig, config, run->configs) {
        list_include(builds, config->build);
        if (json_flag(config->build, "uses_network") &&
            !result_folder_put_text(results, "bundle/" NETWORK_GUARD_FILE, harness_network_guard, error))
            return false;
        if (!add_harnesses(run, config, results, script, error))
            return false;
    }
    g_autofree char *main = result_folder_path(results, "bundle/build.sh"),
                    *harnesses = result_folder_path(results, "bundle/harnesses"),
                    *dictionary = path_join(json_text(build, "directory"), "dictionary");
    g_autoptr(GBytes) source = private_list_pack(builds, error);
    return source && result_folder_put(results, "bundle/source.tar.gz", source, error) &&
           make_directory(harnesses, 0777, error) &&
           result_folder_withdraw_stale(results, "bundle/harnesses/", error) &&
           result_folder_withdraw_stale(results, "bundle/" DESIGNS_FOLDER "/", error) &&
           (!json_integer(build, "words") || put_file(results, dictionary, "", "dictionary", error)) &&
           result_folder_put_text(results, "bundle/build-library.sh", build_library_script, error) &&
           result_folder_put_text(results, "bundle/build.sh", script->str, error) &&
           (g_chmod(main, 0755) == 0 || fail_errno(error, "cannot change the mode of %s", main));
}

static bool add_findings(const Run *run, ResultFolder *results, GError **error)
{
    each_of (ArenaFinding, finding, run->findings) {
        g_autofree char *from = arena_finding_path(finding, json_text(run->spec, "run_directory"), NULL);
        bool is_unconfirmed = finding->reason && !finding->dismissed;
        g_autofree char *to = path_join(is_unconfirmed ? "unconfirmed" : "findings", finding->id);
        g_autofree char *doubted = g_strconcat("bundle/unconfirmed/", finding->id, "/", NULL);
        if (!is_unconfirmed && !result_folder_withdraw_stale(results, doubted, error))
            return false;
        g_autoptr(GPtrArray) files = files_below(from);
        each_of (const char, path, files)
            if (!g_str_equal(path_within(path, from), "harness") &&
                !put_file(results, path, to, path_within(path, from), error))
                return false;
    }
    return true;
}

bool bundle_write(const Run *run, ResultFolder *results, GError **error)
{
    bool has_harness = false;
    each_of (Harness, harness, run->harnesses)
        has_harness |= bundle_has_harness(run, harness);
    g_autofree char *bundle = result_folder_path(results, "bundle"), *main = path_join(bundle, "build.sh");
    g_autofree char *mark = path_join(bundle, FETCH_BUNDLE_MARK);
    bool keeps_earlier =
        !has_harness && g_file_test(main, G_FILE_TEST_EXISTS) && !result_folder_owns(results, "bundle/build.sh");
    if (keeps_earlier)
        log_info("this run has no harness to bundle, so those of the earlier one stay in %s", bundle);
    return make_directory(bundle, 0777, error) &&
           write_text(mark, "aafl arena writes into this folder, and never takes it for source.\n", error) &&
           add_findings(run, results, error) && (keeps_earlier || add_build(run, results, error));
}
