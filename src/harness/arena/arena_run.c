#include "harness/arena/arena_run.h"

#include <glib/gstdio.h>

#include "common/base/duration.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "db/tables/store_arenas.h"
#include "harness/arena/run_relocation.h"
#include "harness/library/branch_coverage.h"
#include "harness/library/library_build.h"

#define MOST_FAILURES 3

static void build_config_free(void *data)
{
    BuildConfig *config = data;
    api_free(config->api);
    json_object_put(config->build);
    g_free(config);
}

Run *run_restore(json_object *spec, Store *store, json_object *stored)
{
    Run *run = g_new(Run, 1);
    *run = (Run){.spec = spec,
                 .state = json_object_get(json_member(stored, "state")),
                 .harnesses = json_object_get(json_member(stored, "harnesses")),
                 .findings = json_object_get(json_member(stored, "findings")),
                 .store = store,
                 .id = json_integer(stored, "id"),
                 .configs = g_ptr_array_new_with_free_func(build_config_free),
                 .pending = g_ptr_array_new_with_free_func(g_free),
                 .started = seconds_now()};
    run->earlier_seconds = json_number(run->state, "seconds");
    if (json_count(json_list(run->state, "worlds")) == 0)
        json_set_text(json_append_map(json_member(run->state, "worlds")), "name", DEFAULT_CONFIGURATION);
    json_each (entry, json_member(run->state, "worlds"))
        g_ptr_array_add(run->configs, g_memdup2(&(BuildConfig){.entry = entry}, sizeof(BuildConfig)));
    return run;
}

/* The state goes last, since it tells whether the others have been saved. */
static void save_all(Run *run)
{
    json_each (record, run->harnesses)
        run_save_harness(run, record);
    json_each (finding, run->findings)
        run_save_finding(run, finding);
    run_save(run, false);
}

Run *run_open(json_object *spec, Store *store, GError **error)
{
    g_autoptr(json_object) stored = store_arena_open(store, spec, error);
    if (!stored)
        return NULL;
    bool has_moved = relocate_run(stored, json_text(spec, "project_directory"));
    Run *run = run_restore(spec, store, stored);
    if (has_moved)
        save_all(run);
    json_each (finding, run->findings) {
        /* A copy of the workspace may have lost the mode of the program that replays it. */
        g_autofree char *program =
            path_join(json_text(spec, "run_directory"), "findings", json_text(finding, "id"), "harness");
        if (!g_file_test(program, G_FILE_TEST_IS_EXECUTABLE))
            g_chmod(program, 0755);
    }
    each_of (BuildConfig, config, run->configs)
        json_object_object_del(config->entry, "failure");
    /* What stopped their jobs, such as a full disk, may have passed. */
    json_each (record, run->harnesses) {
        if (!json_text(record, "state_on_resume"))
            continue;
        json_set_text(record, "state", json_text(record, "state_on_resume"));
        for (char **key = WORDS("state_on_resume", "reason", "failures"); *key; key++)
            json_object_object_del(record, *key);
    }
    return run;
}

void run_free(Run *run)
{
    if (!run)
        return;
    announcer_free(run->announcer);
    g_ptr_array_unref(run->pending);
    g_ptr_array_unref(run->configs);
    json_object_put(run->findings);
    json_object_put(run->harnesses);
    json_object_put(run->state);
    g_free(run);
}

double run_seconds(const Run *run)
{
    return run->earlier_seconds + seconds_now() - run->started;
}

static void warn_of(GError *error)
{
    if (error)
        log_warning("%s", error->message);
    g_clear_error(&error);
}

void run_save(Run *run, bool ended)
{
    GError *error = NULL;
    json_set_number(run->state, "seconds", run_seconds(run));
    store_arena_save(run->store, run->id, run->state, ended, &error);
    warn_of(error);
}

void run_save_harness(Run *run, json_object *record)
{
    GError *error = NULL;
    store_harness_save(run->store, run->id, record, &error);
    warn_of(error);
}

static void announce(Run *run, json_object *finding)
{
    if (!run->announcer)
        return;
    g_autofree char *path =
        path_join(json_text(run->spec, "run_directory"), "findings", json_text(finding, "id"), "input");
    g_autofree char *message =
        g_strdup_printf("%s in %s at %s:%d", json_text(finding, "kind"), json_text(finding, "function"),
                        json_text(finding, "file"), (int)json_integer(finding, "line"));
    json_object *news = NULL;
    json_object_deep_copy(finding, &news, NULL);
    json_set_text(news, "path", path);
    announcer_tell(run->announcer, news, message);
}

void run_announce(Run *run, const Settings *settings)
{
    const char *project = json_text(run->spec, "host_project");
    run->announcer = announcer_new(json_text(run->spec, "run_directory"),
                                   project ? project : json_text(run->spec, "project"), settings);
    json_each (finding, run->findings)
        announce(run, finding);
}

void run_save_finding(Run *run, json_object *finding)
{
    GError *error = NULL;
    store_finding_save(run->store, run->id, finding, &error);
    warn_of(error);
}

void run_add_finding(Run *run, json_object *finding)
{
    json_each (known, run->findings) {
        if (!g_str_equal(json_text(known, "key"), json_text(finding, "key")))
            continue;
        /* What the judge holds against a model's harness says nothing about another that crashes alike. */
        if (json_text(finding, "confirmed_by") && !json_text(known, "confirmed_by")) {
            json_share(known, finding, "confirmed_by", NULL);
            json_set_flag(known, "dismissed", false);
            run_save_finding(run, known);
        }
        return;
    }
    json_object_array_add(run->findings, json_object_get(finding));
    run_save_finding(run, finding);
    announce(run, finding);
}

size_t run_count_findings(const Run *run)
{
    size_t count = 0;
    json_each (finding, run->findings)
        count += !json_flag(finding, "dismissed");
    return count;
}

json_object *harness_fields(const json_object *record)
{
    json_object *fields = json_object_new_object();
    json_set_text(fields, "harness", json_text(record, "name"));
    return fields;
}

void run_set_state(Run *run, json_object *record, const char *state, const char *reason)
{
    log_fields(LEVEL_INFO, harness_fields(record), "%s %s: %s", state, json_text(record, "name"), reason);
    json_set_text(record, "reason", reason);
    json_set_text(record, "state", state);
    run_save_harness(run, record);
}

void run_note_failure(Run *run, json_object *record, const char *message)
{
    log_fields(LEVEL_WARNING, harness_fields(record), "%s: %s", json_text(record, "name"), message);
    json_set_integer(record, "failures", json_integer(record, "failures") + 1);
    if (json_integer(record, "failures") < MOST_FAILURES)
        return;
    json_set_text(record, "state_on_resume", json_text(record, "state"));
    run_set_state(run, record, "rejected", message);
}

void run_add_config(Run *run, json_object *entry)
{
    if (run_config(run, json_text(entry, "name")))
        return;
    json_object_array_add(json_member(run->state, "worlds"), json_object_get(entry));
    g_ptr_array_add(run->configs, g_memdup2(&(BuildConfig){.entry = entry}, sizeof(BuildConfig)));
}

BuildConfig *run_config(const Run *run, const char *name)
{
    each_of (BuildConfig, config, run->configs)
        if (g_str_equal(json_text(config->entry, "name"), name))
            return config;
    return NULL;
}

bool build_config_load(BuildConfig *config, const char *directory, GError **error)
{
    g_autoptr(json_object) build = library_build_load(directory, error);
    if (!build || !(config->api = api_load(build, error)))
        return false;
    config->build = g_steal_pointer(&build);
    json_set_text(config->entry, "directory", directory);
    return true;
}

bool harness_is(const json_object *record, const char *state)
{
    return g_str_equal(json_text(record, "state"), state);
}

bool harness_is_own(const json_object *record)
{
    return json_member(record, "own") != NULL;
}

bool harness_is_by_llm(const json_object *record)
{
    return g_strcmp0(json_text(record, "tier"), "model") == 0;
}

bool harness_is_in(const json_object *record, const BuildConfig *config)
{
    return g_str_equal(json_text(record, "configuration"), json_text(config->entry, "name"));
}

char *run_covered(const Run *run, const BuildConfig *config, bool own, const json_object *except)
{
    char *covered = NULL;
    json_each (record, run->harnesses)
        if (record != except && harness_is(record, "admitted") && harness_is_in(record, config) &&
            harness_is_own(record) == own)
            coverage_unite(&covered, json_text(record, "hits"));
    return covered;
}

char *run_entered(const Run *run, const BuildConfig *config)
{
    char *entered = g_strnfill(json_count(config->api->nodes), '0');
    json_each (record, run->harnesses)
        if (harness_is_in(record, config) && harness_is(record, "admitted") && !harness_is_own(record))
            coverage_unite(&entered, json_text(record, "entered"));
    return entered;
}
