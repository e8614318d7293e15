#include "campaign/solving/solver_host.h"

#include "campaign/solving/file_cache.h"
#include "campaign/solving/host_probe.h"
#include "campaign/solving/local_files.h"
#include "campaign/solving/stored_target.h"
#include "common/base/backoff.h"
#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/scratch.h"
#include "db/server/cluster_layout.h"
#include "db/tables/store_manifests.h"
#include "engine/process/target_manifest.h"

#define PROBE_SAMPLES 3
#define RETRY_BACKOFF ((BackoffRule){.first_seconds = 2, .longest_seconds = 300, .growth = 2})
#define PATIENCE_SECONDS 60.0
#define CLEANUP_SECONDS 3600.0
#define LEAST_RETENTION_SECONDS 60.0 /* a file in use is touched more often */

/* What is known of one campaign. */
typedef struct {
    SolverHost *host;
    char *name;
    char *obstacle; /* what the log last said */
    char *digest;
    json_object *manifest; /* NULL if it has none */
    char *environment_id;
    json_object *environment; /* the whole one, if this process could read it */
    bool staged;              /* the probe runs, or ran, on stored files */
    bool probe_passed;
    HostProbe *probe;
    double changed; /* when it last had to start afresh */
    Backoff backoff;
    double retry_at;
} HostedCampaign;

struct SolverHost {
    const AttemptContext *context;
    bool own_files_only;
    LocalFiles *files;
    FileCache *cache;
    GHashTable *campaigns; /* by the campaign's id, as text */
    Timer *cleanup;
};

static void hosted_campaign_free(void *data)
{
    HostedCampaign *hosted = data;
    host_probe_free(hosted->probe);
    json_object_put(hosted->manifest);
    json_object_put(hosted->environment);
    g_free(hosted->environment_id);
    g_free(hosted->name);
    g_free(hosted->obstacle);
    g_free(hosted->digest);
    g_free(hosted);
}

static void cleanup(void *data)
{
    const SolverHost *host = data;
    double retention = settings_number(host->context->settings, SETTING_RETENTION_TIME);
    scratch_sweep();
    if (retention > 0 && !host->own_files_only)
        file_cache_prune(host->cache, MAX(retention, LEAST_RETENTION_SECONDS));
}

SolverHost *solver_host_new(const AttemptContext *context, bool own_files_only)
{
    g_autofree char *directory = path_join(settings_text(context->settings, SETTING_AAFL_STATE_DIR), STATE_FILE_CACHE);
    SolverHost *host = g_new(SolverHost, 1);
    *host = (SolverHost){context,
                         own_files_only,
                         local_files_new(),
                         file_cache_new(context->store, directory),
                         g_hash_table_new_full(g_str_hash, g_str_equal, g_free, hosted_campaign_free),
                         timer_new(context->loop, cleanup, host)};
    cleanup(host);
    timer_every(host->cleanup, CLEANUP_SECONDS);
    return host;
}

void solver_host_free(SolverHost *host)
{
    timer_free(host->cleanup);
    g_hash_table_unref(host->campaigns);
    file_cache_free(host->cache);
    g_hash_table_unref(host->files);
    g_free(host);
}

static bool refuse(HostedCampaign *hosted, const char *obstacle)
{
    if (g_strcmp0(obstacle, hosted->obstacle) != 0)
        log_warning("not solving for %s: %s", hosted->name, obstacle);
    g_free(hosted->obstacle);
    hosted->obstacle = g_strdup(obstacle);
    return false;
}

static bool refuse_for_a_while(HostedCampaign *hosted, const char *obstacle)
{
    hosted->retry_at = seconds_now() + backoff_after_failure(&hosted->backoff, RETRY_BACKOFF);
    return refuse(hosted, obstacle);
}

static void start_afresh(HostedCampaign *hosted)
{
    g_clear_pointer(&hosted->probe, host_probe_free);
    hosted->probe_passed = false;
    hosted->changed = seconds_now();
    hosted->retry_at = hosted->backoff.failures = 0;
}

static void on_probe_end(const char *obstacle, void *data)
{
    HostedCampaign *hosted = data;
    hosted->probe_passed = !obstacle;
    if (obstacle)
        refuse_for_a_while(hosted, obstacle);
    else
        log_info("solving for %s with %s", hosted->name, hosted->staged ? "its stored files" : "this host's files");
    g_clear_pointer(&hosted->probe, host_probe_free);
    hosted->host->context->on_end(hosted->host->context->data);
}

/* No probe starts while the campaign has no blocker to solve. */
static bool start_probe(HostedCampaign *hosted, json_object *campaign, GError **error)
{
    const AttemptContext *context = hosted->host->context;
    g_autoptr(GPtrArray) samples =
        store_sample_blockers(context->store, json_integer(campaign, "id"), PROBE_SAMPLES, error);
    if (!samples || samples->len == 0)
        return samples != NULL;
    hosted->probe = host_probe_start(context->loop, json_member(campaign, "target"), g_steal_pointer(&samples),
                                     on_probe_end, hosted, error);
    return hosted->probe != NULL;
}

/* Sets *ready once the files are here, and the campaign's target names them. */
static bool set_stage(HostedCampaign *hosted, json_object *campaign, bool *ready, GError **error)
{
    const SolverHost *host = hosted->host;
    if (!manifest_check(hosted->manifest, error) || !file_cache_fill(host->cache, hosted->manifest, ready, error))
        return false;
    json_object *stage = json_map(json_member(campaign, "target"), "stage");
    json_set_text(stage, "cache", file_cache_directory(host->cache));
    json_object_object_add(stage, "manifest", json_object_get(hosted->manifest));
    if (!*ready)
        host->context->on_end(host->context->data);
    return true;
}

static bool prepare(HostedCampaign *hosted, json_object *campaign)
{
    if (hosted->probe || seconds_now() < hosted->retry_at)
        return false;
    g_autoptr(GError) error = NULL;
    bool ready = !hosted->staged;
    if ((hosted->staged && !set_stage(hosted, campaign, &ready, &error)) ||
        (ready && !hosted->probe_passed && !start_probe(hosted, campaign, &error)))
        return refuse_for_a_while(hosted, error->message);
    return ready && hosted->probe_passed;
}

/* After a rebuild, the manifest lags behind until the next survey. */
static bool lists_the_build(const json_object *manifest, const json_object *campaign)
{
    g_autoptr(json_object) hashes = json_object_new_array();
    json_each (file, json_member(manifest, "files"))
        json_append_text(hashes, json_text(file, "hash"));
    bool listed = json_has_text(hashes, json_text(campaign, "program_hash"));
    json_each (module, json_member(campaign, "modules"))
        listed &= json_has_text(hashes, json_text(module, "hash"));
    return listed;
}

static HostedCampaign *hosted_campaign_of(SolverHost *host, const json_object *campaign)
{
    HostedCampaign *hosted = g_hash_table_lookup(host->campaigns, json_text(campaign, "id"));
    if (!hosted) {
        hosted = g_new(HostedCampaign, 1);
        *hosted = (HostedCampaign){host, .name = g_strdup(json_text(campaign, "name"))};
        g_hash_table_insert(host->campaigns, g_strdup(json_text(campaign, "id")), hosted);
    }
    return hosted;
}

static void take_manifest(HostedCampaign *hosted, const json_object *stored)
{
    if (g_strcmp0(hosted->digest, json_text(stored, "digest")) == 0)
        return;
    g_free(hosted->digest);
    hosted->digest = g_strdup(json_text(stored, "digest"));
    json_object_put(hosted->manifest);
    hosted->manifest = json_object_get(json_member(stored, "manifest"));
    start_afresh(hosted);
}

/* Returns whether the target now has all the variables that it has under the campaign's fuzzers. */
static bool restore_environment(HostedCampaign *hosted, json_object *campaign)
{
    json_object *target = json_member(campaign, "target");
    const char *id = stored_target_environment_id(target);
    if (!id)
        return true;
    if (g_strcmp0(id, hosted->environment_id) != 0) {
        g_free(hosted->environment_id);
        hosted->environment_id = g_strdup(id);
        json_object_put(hosted->environment);
        hosted->environment = stored_target_read_environment(target);
        start_afresh(hosted);
    }
    if (hosted->environment)
        json_object_object_add(target, "env", json_object_get(hosted->environment));
    else
        stored_target_add_path(target, json_text(campaign, "program"));
    return hosted->environment != NULL;
}

bool solver_host_can_run(SolverHost *host, json_object *campaign)
{
    /* Which of this host's files a target gets is for this host to say. */
    if (json_member(json_member(campaign, "target"), "stage"))
        json_object_object_del(json_member(campaign, "target"), "stage");
    HostedCampaign *hosted = hosted_campaign_of(host, campaign);
    g_autoptr(GError) error = NULL;
    g_autoptr(json_object) stored =
        host->own_files_only
            ? NULL
            : store_manifest(host->context->store, json_integer(campaign, "id"), hosted->digest, &error);
    if (error)
        return false; /* the round's next request reports it */
    take_manifest(hosted, stored);
    bool has_environment = restore_environment(hosted, campaign);
    g_autofree char *obstacle = local_files_obstacle(host->files, campaign, hosted->manifest);
    if (hosted->staged != (obstacle != NULL))
        start_afresh(hosted);
    hosted->staged = obstacle != NULL;

    bool is_stored = json_flag(stored, "complete") && lists_the_build(hosted->manifest, campaign);
    if (obstacle && !is_stored) {
        /* In a shared database, a campaign's files arrive after its first survey. */
        bool is_shared = settings_text(host->context->settings, SETTING_POSTGRES_DSN) != NULL;
        bool awaited = is_shared && seconds_now() < hosted->changed + PATIENCE_SECONDS;
        return !awaited && refuse(hosted, obstacle);
    }
    bool is_own_host = !hosted->manifest || g_strcmp0(json_text(stored, "host"), g_get_host_name()) == 0;
    if ((obstacle || !is_own_host || !has_environment) && !prepare(hosted, campaign))
        return false;
    g_clear_pointer(&hosted->obstacle, g_free);
    return true;
}

static gboolean has_left(void *id, G_GNUC_UNUSED void *hosted, void *live)
{
    json_each (campaign, live)
        if (g_str_equal(json_text(campaign, "id"), id))
            return false;
    return true;
}

void solver_host_keep_only(SolverHost *host, json_object *live)
{
    g_hash_table_foreach_remove(host->campaigns, has_left, live);
}
