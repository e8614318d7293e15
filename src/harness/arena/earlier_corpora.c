#include "harness/arena/earlier_corpora.h"

#include "common/base/files.h"
#include "common/base/lists.h"
#include "findings/finding_folder.h"
#include "harness/arena/run_directory.h"
#include "harness/library/branch_coverage.h"

static void add_corpus(json_object *request, const Harness *harness, const char *name, const char *path)
{
    json_append_text(json_list(request, g_str_equal(name, harness->name) ? "earlier_corpora" : "other_corpora"), path);
}

/* Whatever crashed before is tried first, so that a bug which is still there is found again. */
static void add_findings(json_object *request, const char *parent, json_object *ids)
{
    g_autofree char *path = path_join(parent, FINDINGS_FOLDER);
    g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);
    for (const char *id; entries && (id = g_dir_read_name(entries));) {
        g_autofree char *record_path = path_join(path, id, FINDING_RECORD), *input = path_join(path, id, FINDING_INPUT);
        g_autoptr(json_object) record = json_member(ids, id) ? NULL : json_load(record_path, NULL);
        if (record && !json_text(record, "reason")) {
            json_set_flag(ids, id, true);
            json_append_text(json_list(request, "earlier_findings"), input);
        }
    }
}

void earlier_corpora_list(const Run *run, const Harness *harness, json_object *request)
{
    /* A corpus that was measured has taken in those before it, so older ones of that name add nothing. */
    g_autoptr(json_object) complete = json_object_new_array(), ids = json_object_new_object();
    g_autoptr(GPtrArray) runs = earlier_runs(run->spec);
    each_of (const char, earlier, runs) {
        add_findings(request, earlier, ids);
        g_autofree char *harnesses = path_join(earlier, "harnesses");
        g_autoptr(GDir) entries = g_dir_open(harnesses, 0, NULL);
        for (const char *name; entries && (name = g_dir_read_name(entries));) {
            g_autofree char *corpus = path_join(harnesses, name, "corpus"),
                            *lcov = path_join(harnesses, name, COVERAGE_LCOV_FILE);
            if (!json_has_text(complete, name))
                add_corpus(request, harness, name, corpus);
            if (g_file_test(lcov, G_FILE_TEST_EXISTS))
                json_include_text(complete, name);
        }
    }
    g_autofree char *bundle = path_join(json_text(run->spec, "out"), "bundle");
    add_findings(request, bundle, ids);
    for (char **part = WORDS(BUNDLE_CORPORA, BUNDLE_HELD_BACK); *part; part++) {
        g_autofree char *corpora = path_join(bundle, *part);
        g_autoptr(GDir) entries = g_dir_open(corpora, 0, NULL);
        for (const char *name; entries && (name = g_dir_read_name(entries));) {
            g_autofree char *corpus = path_join(corpora, name);
            if (g_str_equal(name, harness->name) || !json_has_text(complete, name))
                add_corpus(request, harness, name, corpus);
        }
    }
}
