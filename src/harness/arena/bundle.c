#include "harness/arena/bundle.h"

#include <glib/gstdio.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/text.h"
#include "harness/library/embedded_files.h"
#include "harness/library/source_fetch.h"

#define PACKING_SECONDS 1800

bool bundle_check_place(const char *out, GError **error)
{
    g_autofree char *bundle = path_join(out, "bundle"), *mark = path_join(bundle, FETCH_BUNDLE_MARK);
    if (g_file_test(bundle, G_FILE_TEST_EXISTS) && !g_file_test(mark, G_FILE_TEST_EXISTS))
        return fail_usage(error, "%s is there, and is not aafl's; move it, or choose another --out", bundle);
    g_autofree char *json = path_join(out, "report.json"), *page = path_join(out, "report.md");
    g_autoptr(json_object) report = json_load_if_it_has(json, "run_directory");
    for (char **path = WORDS(json, page); *path && !json_text(report, "run_directory"); path++)
        if (g_file_test(*path, G_FILE_TEST_EXISTS))
            return fail_usage(error, "%s is there, and is not aafl's; move it, or choose another --out", *path);
    return make_directory(out, 0777, error);
}

static bool copy_file(const char *from, const char *directory, const char *name, GError **error)
{
    g_autoptr(GBytes) content = read_bytes(from, G_MAXINT);
    g_autofree char *to = path_join(directory, name);
    return !content || (make_directory(directory, 0777, error) && write_bytes(to, content, error));
}

static bool copy_folder(const char *from, const char *to, const char *except, GError **error)
{
    g_autoptr(GPtrArray) files = files_below(from);
    each_of (const char, path, files)
        if (g_strcmp0(strrchr(path, '/') + 1, except) != 0 && !copy_file(path, to, strrchr(path, '/') + 1, error))
            return false;
    return make_directory(to, 0777, error);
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
    if (config->api->cxx && json_text(build, "dialect"))
        append_word(script, json_text(build, "dialect"), work);
    g_string_append(script, " )\ninputs=(");
    append_words(script, json_member(build, "archives"), work);
    append_words(script, json_member(build, "libs"), work);
    g_string_append(script, " )\n");
}

static bool add_harnesses(const Run *run, const BuildConfig *config, const char *bundle, GString *script,
                          GError **error)
{
    g_autofree char *folder = path_join(bundle, "harnesses");
    gsize start = script->len;
    each_of (Harness, harness, run->harnesses) {
        if (!harness_is_in(harness, config) || !harness_is(harness, HARNESS_ADMITTED) || harness_is_own(harness))
            continue;
        const char *name = harness->name;
        g_autofree char *file = g_strconcat(name, strrchr(harness->source, '.'), NULL);
        g_autofree char *corpus = path_join(json_text(run->spec, "run_directory"), "harnesses", name, "corpus"),
                        *copy = path_join(bundle, "corpora", name);
        if (!copy_file(harness->source, folder, file, error) || !copy_folder(corpus, copy, NULL, error))
            return false;
        if (script->len == start)
            append_library(script, config);
        g_string_append_printf(script, "harness %s\n", file);
    }
    return make_directory(folder, 0777, error);
}

static bool fill(const Run *run, const char *bundle, GError **error)
{
    json_object *build = ((BuildConfig *)run->configs->pdata[0])->build;
    g_autoptr(GString) script = g_string_new(bundle_script);
    g_autofree char *helper = path_join(bundle, "build-library.sh"), *main = path_join(bundle, "build.sh"),
                    *tar = path_join(bundle, "source.tar.gz");
    g_autofree char *dictionary = path_join(json_text(build, "directory"), "dictionary");
    g_autofree char *mark = path_join(bundle, FETCH_BUNDLE_MARK);
    if (!make_directory(bundle, 0777, error) ||
        !write_text(mark, "aafl arena may replace this folder, and never takes it for source.\n", error) ||
        !write_text(helper, build_library_script, error))
        return false;
    each_of (BuildConfig, config, run->configs)
        if (config->build && !add_harnesses(run, config, bundle, script, error))
            return false;
    each_of (ArenaFinding, finding, run->findings) {
        g_autofree char *from = arena_finding_path(finding, json_text(run->spec, "run_directory"), NULL);
        g_autofree char *to = path_join(bundle, "findings", finding->id);
        if (!copy_folder(from, to, "harness", error))
            return false;
    }
    return (!json_integer(build, "words") || copy_file(dictionary, bundle, "dictionary", error)) &&
           write_text(main, script->str, error) &&
           (g_chmod(main, 0755) == 0 || fail_errno(error, "cannot change the mode of %s", main)) &&
           child_run(
               &(ChildOptions){.argv = WORDS("sh", "-c", "gzip -1 <\"$0\" >\"$1\"", json_text(build, "tar"), tar)},
               PACKING_SECONDS, NULL, error);
}

bool bundle_write(const Run *run, const char *out, GError **error)
{
    g_autofree char *bundle = path_join(out, "bundle"), *fresh = path_join(out, ".bundle.new");
    remove_tree(fresh);
    if (!bundle_check_place(out, error) || !fill(run, fresh, error))
        return false;
    remove_tree(bundle);
    return g_rename(fresh, bundle) == 0 || fail_errno(error, "cannot write %s", bundle);
}
