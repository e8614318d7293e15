#include "campaign/solving/solver_host.h"

#include "campaign/solving/file_cache.h"
#include "campaign/solving/host_probe.h"
#include "campaign/solving/local_files.h"
#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/scratch.h"
#include "db/server/cluster_layout.h"
#include "db/tables/store_manifests.h"
#include "engine/process/target_manifest.h"

#define TRIAL_SAMPLES 3
#define FIRST_RETRY_SECONDS 2.0
#define LONGEST_RETRY_SECONDS 300.0
#define PATIENCE_SECONDS 60.0
#define TIDY_SECONDS 3600.0
#define LEAST_RETENTION_SECONDS 60.0 /* a file in use is touched more often */

/* What is known of one campaign. */
typedef struct {
    Host *host;
    char *name;
    char *obstacle; /* what the log last said */
    char *digest;
    json_object *manifest; /* NULL if it has none */
    bool staged;           /* the trial is, or was, on stored files */
    bool proven;
    HostProbe *probe;
    double changed; /* when it last had to start afresh */
    double retry_delay, retry_at;
} Guest;

struct Host {
    const AttemptContext *context;
    bool own_files_only;
    KnownFiles *files;
    FileCache *cache;
    GHashTable *guests; /* by the campaign's id, as text */
    Timer *tidy;
};

static void guest_free(void *data)
{
    Guest *guest = data;
    host_probe_free(guest->probe);
    json_object_put(guest->manifest);
    g_free(guest->name);
    g_free(guest->obstacle);
    g_free(guest->digest);
    g_free(guest);
}

static void tidy(void *data)
{
    const Host *host = data;
    double retention = settings_number(host->context->settings, SETTING_RETENTION_TIME);
    scratch_sweep();
    if (retention > 0 && !host->own_files_only)
        file_cache_prune(host->cache, MAX(retention, LEAST_RETENTION_SECONDS));
}

Host *host_new(const AttemptContext *context, bool own_files_only)
{
    g_autofree char *directory = path_join(settings_text(context->settings, SETTING_AAFL_STATE_DIR), STATE_FILE_CACHE);
    Host *host = g_new(Host, 1);
    *host = (Host){context,
                   own_files_only,
                   known_files_new(),
                   file_cache_new(context->store, directory),
                   g_hash_table_new_full(g_str_hash, g_str_equal, g_free, guest_free),
                   timer_new(context->loop, tidy, host)};
    tidy(host);
    timer_every(host->tidy, TIDY_SECONDS);
    return host;
}

void host_free(Host *host)
{
    timer_free(host->tidy);
    g_hash_table_unref(host->guests);
    file_cache_free(host->cache);
    g_hash_table_unref(host->files);
    g_free(host);
}

static bool refuse(Guest *guest, const char *obstacle)
{
    if (g_strcmp0(obstacle, guest->obstacle) != 0)
        log_warning("not solving for %s: %s", guest->name, obstacle);
    g_free(guest->obstacle);
    guest->obstacle = g_strdup(obstacle);
    return false;
}

static bool refuse_for_a_while(Guest *guest, const char *obstacle)
{
    guest->retry_delay = CLAMP(2 * guest->retry_delay, FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS);
    guest->retry_at = seconds_now() + guest->retry_delay;
    return refuse(guest, obstacle);
}

static void start_afresh(Guest *guest)
{
    g_clear_pointer(&guest->probe, host_probe_free);
    guest->proven = false;
    guest->changed = seconds_now();
    guest->retry_delay = guest->retry_at = 0;
}

static void on_trial_end(const char *obstacle, void *data)
{
    Guest *guest = data;
    guest->proven = !obstacle;
    if (obstacle)
        refuse_for_a_while(guest, obstacle);
    else
        log_info("solving for %s with %s", guest->name, guest->staged ? "its stored files" : "this host's files");
    g_clear_pointer(&guest->probe, host_probe_free);
    guest->host->context->on_end(guest->host->context->data);
}

/* There is none while no blocker is open. */
static bool start_trial(Guest *guest, json_object *campaign, GError **error)
{
    const AttemptContext *context = guest->host->context;
    g_autoptr(GPtrArray) samples =
        store_sample_blockers(context->store, json_integer(campaign, "id"), TRIAL_SAMPLES, error);
    if (!samples || samples->len == 0)
        return samples != NULL;
    guest->probe = host_probe_start(context->loop, json_member(campaign, "target"), g_steal_pointer(&samples),
                                    on_trial_end, guest, error);
    return guest->probe != NULL;
}

/* *ready once the files are here, and the campaign's target names them. */
static bool set_stage(Guest *guest, json_object *campaign, bool *ready, GError **error)
{
    const Host *host = guest->host;
    if (!manifest_check(guest->manifest, error) || !file_cache_fill(host->cache, guest->manifest, ready, error))
        return false;
    json_object *stage = json_map(json_member(campaign, "target"), "stage");
    json_set_text(stage, "cache", file_cache_directory(host->cache));
    json_object_object_add(stage, "manifest", json_object_get(guest->manifest));
    if (!*ready)
        host->context->on_end(host->context->data);
    return true;
}

static bool prepare(Guest *guest, json_object *campaign)
{
    if (guest->probe || seconds_now() < guest->retry_at)
        return false;
    g_autoptr(GError) error = NULL;
    bool ready = !guest->staged;
    if ((guest->staged && !set_stage(guest, campaign, &ready, &error)) ||
        (ready && !guest->proven && !start_trial(guest, campaign, &error)))
        return refuse_for_a_while(guest, error->message);
    return ready && guest->proven;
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

static Guest *guest_of(Host *host, const json_object *campaign)
{
    Guest *guest = g_hash_table_lookup(host->guests, json_text(campaign, "id"));
    if (!guest) {
        guest = g_new(Guest, 1);
        *guest = (Guest){host, .name = g_strdup(json_text(campaign, "name"))};
        g_hash_table_insert(host->guests, g_strdup(json_text(campaign, "id")), guest);
    }
    return guest;
}

static void take_manifest(Guest *guest, const json_object *stored)
{
    if (g_strcmp0(guest->digest, json_text(stored, "digest")) == 0)
        return;
    g_free(guest->digest);
    guest->digest = g_strdup(json_text(stored, "digest"));
    json_object_put(guest->manifest);
    guest->manifest = json_object_get(json_member(stored, "manifest"));
    start_afresh(guest);
}

bool host_can_run(Host *host, json_object *campaign)
{
    /* Which of this host's files a target gets is for this host to say. */
    if (json_member(json_member(campaign, "target"), "stage"))
        json_object_object_del(json_member(campaign, "target"), "stage");
    Guest *guest = guest_of(host, campaign);
    g_autoptr(GError) error = NULL;
    g_autoptr(json_object) stored =
        host->own_files_only
            ? NULL
            : store_manifest(host->context->store, json_integer(campaign, "id"), guest->digest, &error);
    if (error)
        return false; /* the round's next request reports it */
    take_manifest(guest, stored);
    g_autofree char *obstacle = lookalike_obstacle(host->files, campaign, guest->manifest);
    if (guest->staged != (obstacle != NULL))
        start_afresh(guest);
    guest->staged = obstacle != NULL;

    bool is_stored = json_flag(stored, "complete") && lists_the_build(guest->manifest, campaign);
    if (obstacle && !is_stored) {
        /* In a shared database its files arrive after its first survey. */
        bool is_shared = settings_text(host->context->settings, SETTING_POSTGRES_DSN) != NULL;
        bool awaited = is_shared && seconds_now() < guest->changed + PATIENCE_SECONDS;
        return !awaited && refuse(guest, obstacle);
    }
    bool is_at_home = !guest->manifest || g_strcmp0(json_text(stored, "host"), g_get_host_name()) == 0;
    if ((obstacle || !is_at_home) && !prepare(guest, campaign))
        return false;
    g_clear_pointer(&guest->obstacle, g_free);
    return true;
}

static gboolean has_left(void *id, G_GNUC_UNUSED void *guest, void *live)
{
    json_each (campaign, live)
        if (g_str_equal(json_text(campaign, "id"), id))
            return false;
    return true;
}

void host_keep_only(Host *host, json_object *live)
{
    g_hash_table_foreach_remove(host->guests, has_left, live);
}
