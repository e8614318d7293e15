#include "harness/arena/arena_run.h"

#include "common/base/duration.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "db/tables/store_arenas.h"
#include "harness/arena/run_relocation.h"
#include "harness/library/branch_coverage.h"

#define MOST_FAILURES 3

Run *run_restore(json_object *spec, Store *store, json_object *stored)
{
    Run *run = g_new(Run, 1);
    *run = (Run){.spec = spec,
                 .state = json_object_get(json_member(stored, "state")),
                 .harnesses = g_ptr_array_new_with_free_func((GDestroyNotify)harness_free),
                 .findings = g_ptr_array_new_with_free_func((GDestroyNotify)arena_finding_free),
                 .store = store,
                 .id = json_integer(stored, "id"),
                 .configs = g_ptr_array_new_with_free_func((GDestroyNotify)build_config_free),
                 .pending = g_ptr_array_new_with_free_func(g_free),
                 .started = seconds_now()};
    run->earlier_seconds = json_number(run->state, "seconds");
    if (json_count(json_list(run->state, "worlds")) == 0)
        json_set_text(json_append_map(json_member(run->state, "worlds")), "name", DEFAULT_CONFIGURATION);
    json_each (entry, json_member(run->state, "worlds"))
        run_add_config(run, entry);
    json_each (json, json_member(stored, "harnesses"))
        g_ptr_array_add(run->harnesses, harness_from_json(json));
    json_each (json, json_member(stored, "findings"))
        g_ptr_array_add(run->findings, arena_finding_from_json(json));
    return run;
}

/* The run's state is saved last, since its paths tell whether the records have been relocated. */
static void save_all(Run *run)
{
    each_of (Harness, harness, run->harnesses)
        run_save_harness(run, harness);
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
    each_of (BuildConfig, config, run->configs)
        record_set_text(&config->failure, NULL);
    /* What stopped their jobs, such as a full disk, may have passed. */
    each_of (Harness, harness, run->harnesses) {
        if (!harness->state_on_resume)
            continue;
        harness_set_state(harness, harness->state_on_resume, NULL);
        harness->state_on_resume = HARNESS_NO_STATE;
        harness->failures = 0;
    }
    return run;
}

void run_free(Run *run)
{
    if (!run)
        return;
    announcer_free(run->announcer);
    g_clear_error(&run->unsaved);
    g_ptr_array_unref(run->pending);
    g_ptr_array_unref(run->configs);
    g_ptr_array_unref(run->findings);
    g_ptr_array_unref(run->harnesses);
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
    json_object *configs = json_object_new_array();
    each_of (BuildConfig, config, run->configs)
        json_object_array_add(configs, record_to_json(&build_config_type, config));
    json_object_object_add(run->state, "worlds", configs);
    store_arena_save(run->store, run->id, run->state, ended, &error);
    warn_of(error);
}

void run_save_harness(Run *run, Harness *harness)
{
    GError *error = NULL;
    g_autoptr(json_object) json = harness_to_json(harness);
    store_harness_save(run->store, run->id, json, &error);
    warn_of(error);
}

void run_set_state(Run *run, Harness *harness, enum harness_state state, const char *reason)
{
    if (!harness_set_state(harness, state, reason))
        return;
    log_fields(LEVEL_INFO, harness_log_fields(harness), "%s %s: %s", harness_state_names[state], harness->name,
               harness->reason);
    run_save_harness(run, harness);
}

void run_note_failure(Run *run, Harness *harness, const char *message)
{
    log_fields(LEVEL_WARNING, harness_log_fields(harness), "%s: %s", harness->name, message);
    harness->failures++;
    if (harness->failures < MOST_FAILURES)
        return;
    harness->state_on_resume = harness->state;
    run_set_state(run, harness, HARNESS_REJECTED, message);
}

BuildConfig *run_add_config(Run *run, json_object *entry)
{
    g_autoptr(BuildConfig) config = build_config_from_json(entry);
    if (run_config(run, config->name))
        return NULL;
    g_ptr_array_add(run->configs, config);
    return g_steal_pointer(&config);
}

BuildConfig *run_config(const Run *run, const char *name)
{
    each_of (BuildConfig, config, run->configs)
        if (g_str_equal(config->name, name))
            return config;
    return NULL;
}

bool harness_is_in(const Harness *harness, const BuildConfig *config)
{
    return g_str_equal(harness->configuration, config->name);
}

char *run_covered(const Run *run, const BuildConfig *config, bool own, const Harness *except)
{
    char *covered = NULL;
    each_of (Harness, harness, run->harnesses)
        if (harness != except && harness_is(harness, HARNESS_ADMITTED) && harness_is_in(harness, config) &&
            harness_is_own(harness) == own)
            coverage_unite(&covered, harness->hits);
    return covered;
}

char *run_entered(const Run *run, const BuildConfig *config)
{
    char *entered = g_strnfill(json_count(config->api->nodes), '0');
    each_of (Harness, harness, run->harnesses)
        if (harness_is_in(harness, config) && harness_is(harness, HARNESS_ADMITTED) && !harness_is_own(harness))
            coverage_unite(&entered, harness->entered);
    return entered;
}
