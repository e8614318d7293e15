/*
 * An input with new edges is delivered twice: as it was found, and then repaired. The first takes the edges that the
 * campaign's own fuzzers could have found, so a guard is credited only with those that the repair adds. An input that
 * needs no repair is delivered with no guard, and earns nothing.
 *
 * Crashes go first, then inputs with new edges, then seeds, then the rest; of each kind the newest. The backlog holds
 * 4,096 inputs, and past that the last in this order are dropped (`finds_dropped`). While more than 256 with new edges
 * wait, the patched fuzzers pause. A repair gets at most 4 s.
 */
#include "campaign/bypass/repair_queue.h"

#include <string.h>
#include <unistd.h>

#include "campaign/afl/afl_findings.h"
#include "campaign/bypass/repair_outcomes.h"
#include "common/base/duration.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/job/job.h"
#include "findings/pending_runs.h"

#define BATCH_INPUTS 64
#define BATCH_SECONDS 1.0
#define SWAMPED_INPUTS 256
#define RETRY_SECONDS 2.0
#define MOST_FAILED_TRIES 3

struct RepairQueue {
    const CampaignContext *context;
    BypassedGuards *guards;
    Observer *observer;   /* NULL while no patched fuzzer runs */
    AflFindings *crashes; /* of those fuzzers; likewise NULL */
    Backlog backlog;
    GHashTable *seen;         /* hashes of the inputs taken, and of their repairs, which come back as solutions */
    GHashTable *failed_tries; /* path of a crash -> its repairs that ended without a verdict */
    char *directory;          /* of the batch */
    Job *job;
    GQueue batch; /* the RepairInputs whose results are still to come */
    RepairOutcomes outcomes;
    GError *error; /* of the store; later results are left for another batch */
    double not_before;
};

static void end_batch(RepairQueue *repairs)
{
    g_clear_pointer(&repairs->job, job_free);
    g_clear_error(&repairs->error);
    remove_tree(repairs->directory);
    for (RepairInput *input; (input = g_queue_pop_tail(&repairs->batch));) {
        g_autofree char *hash = sha256_of_file(input->path, NULL);
        if (hash)
            g_hash_table_remove(repairs->seen, hash);
        backlog_add(&repairs->backlog, input);
    }
    repairs->outcomes.counts.dropped += repairs->backlog.dropped;
    repairs->backlog.dropped = 0;
    g_autoptr(GError) error = NULL;
    if (!outcomes_record(&repairs->outcomes, &error))
        log_debug("%s", error->message); /* the counts are kept for the next batch */
}

RepairQueue *repair_queue_new(const CampaignContext *context, BypassedGuards *guards, const Credits *credits)
{
    RepairQueue *repairs = g_new(RepairQueue, 1);
    *repairs = (RepairQueue){context,
                             guards,
                             .seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                             .failed_tries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                             .directory = plan_state_path(context->plan, "repairs"),
                             .outcomes = outcomes_new(context, guards, credits)};
    return repairs;
}

void repair_queue_follow(RepairQueue *repairs, const char *output)
{
    end_batch(repairs);
    backlog_clear(&repairs->backlog);
    g_hash_table_remove_all(repairs->seen);
    g_hash_table_remove_all(repairs->failed_tries);
    observer_free(repairs->observer);
    repairs->observer = output ? observer_new(output) : NULL;
    afl_findings_free(repairs->crashes);
    repairs->crashes = output ? afl_findings_in_output(output, AFL_CRASHES) : NULL;
}

void repair_queue_free(RepairQueue *repairs)
{
    if (!repairs)
        return;
    repair_queue_follow(repairs, NULL);
    outcomes_clear(&repairs->outcomes);
    g_hash_table_unref(repairs->seen);
    g_hash_table_unref(repairs->failed_tries);
    g_free(repairs->directory);
    g_free(repairs);
}

bool repair_queue_is_overloaded(const RepairQueue *repairs)
{
    return backlog_count(&repairs->backlog, REPAIR_PRIORITY_NEW_EDGES) > SWAMPED_INPUTS;
}

/* Takes the path. */
static void add_input(RepairQueue *repairs, char *path, enum repair_priority priority, bool imported)
{
    RepairInput *input = g_new(RepairInput, 1);
    *input = (RepairInput){.priority = priority, .imported = imported};
    input->path = path;
    backlog_add(&repairs->backlog, input);
}

static void on_entry(Instance *instance, const AflEntry *entry, void *repairs)
{
    /* On resuming, afl-fuzz renames its queue entries to seeds, and keeps the old name after the new. */
    const char *earlier = strstr(entry->name, ",orig:id:");
    g_autoptr(AflEntry) before = earlier ? afl_entry_parse(earlier + strlen(",orig:")) : NULL;
    const AflEntry *origin = before ? before : entry;
    enum repair_priority priority = origin->seed        ? REPAIR_PRIORITY_SEED
                                    : origin->new_edges ? REPAIR_PRIORITY_NEW_EDGES
                                                        : REPAIR_PRIORITY_HIT_COUNTS;
    add_input(repairs, path_join(instance->queue->path, entry->name), priority, origin->seed || origin->sync_peer);
}

static unsigned failed_tries_of(const RepairQueue *repairs, const char *path)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(repairs->failed_tries, path));
}

/* A crash stays on offer until its verdict removes its file, or it could not be handed on. */
static bool add_crash(const AflFinding *crash, void *data)
{
    RepairQueue *repairs = data;
    if (backlog_count(&repairs->backlog, REPAIR_PRIORITY_CRASH) >= BATCH_INPUTS)
        return false;
    if (failed_tries_of(repairs, crash->path) >= MOST_FAILED_TRIES)
        return true;
    add_input(repairs, g_strdup(crash->path), REPAIR_PRIORITY_CRASH, false);
    return false;
}

/* The triage gives the reason, and groups it with others by its stack. If it cannot be saved there, it stays. */
static bool hand_to_triage(const RepairQueue *repairs, const RepairInput *input)
{
    g_autofree char *folder = plan_findings_path(repairs->context->plan), *name = g_path_get_basename(input->path);
    g_autoptr(GBytes) content = read_bytes(input->path, G_MAXINT);
    g_autoptr(GError) error = NULL;
    FailedRun run = {.input = content, .origin = "patched", .signal = afl_signal_in_name(name), .is_bypassed = true};
    bool is_saved = content && pending_save(folder, &run, &error);
    if (error)
        log_error("%s", error->message);
    return is_saved;
}

/* A crash without a verdict, as while the target is rebuilt, stays where it is and is tried again. */
static void finish_first(RepairQueue *repairs, const json_object *result)
{
    g_autoptr(RepairInput) input = g_queue_pop_head(&repairs->batch);
    if (!input || input->priority != REPAIR_PRIORITY_CRASH)
        return;
    unsigned failed_tries = failed_tries_of(repairs, input->path) + 1;
    bool judged = json_object_object_get(result, "crashed") != NULL, confirmed = json_flag(result, "crashed");
    repairs->outcomes.counts.crashes_unconfirmed += judged ? !confirmed : failed_tries == MOST_FAILED_TRIES;
    if (!judged && failed_tries < MOST_FAILED_TRIES)
        g_hash_table_insert(repairs->failed_tries, g_strdup(input->path), GUINT_TO_POINTER(failed_tries));
    else if (confirmed || hand_to_triage(repairs, input))
        unlink(input->path);
    else
        g_hash_table_insert(repairs->failed_tries, g_strdup(input->path), GUINT_TO_POINTER(MOST_FAILED_TRIES));
}

static void on_result(const char *kind G_GNUC_UNUSED, json_object *result, void *data)
{
    RepairQueue *repairs = data;
    const RepairInput *input = g_queue_peek_head(&repairs->batch);
    if (!input || repairs->error || !outcomes_take(&repairs->outcomes, input, result, &repairs->error))
        return;
    char *hash = json_text(result, "path") ? sha256_of_file(json_text(result, "path"), NULL) : NULL;
    if (hash)
        g_hash_table_add(repairs->seen, hash);
    finish_first(repairs, result);
}

static void on_end(json_object *done G_GNUC_UNUSED, const GError *error, void *data)
{
    RepairQueue *repairs = data;
    /* The input that the worker was repairing may be the cause. */
    if (error && !repairs->error)
        finish_first(repairs, NULL);
    if (error || repairs->error) {
        log_warning("a repair failed: %s", (error ? error : repairs->error)->message);
        repairs->not_before = seconds_now() + RETRY_SECONDS;
    }
    end_batch(repairs);
    repairs->context->wake(repairs->context->wake_data);
}

/* Returns the paths of copies, since afl-fuzz rewrites its files when it trims. */
static char **fill_batch(RepairQueue *repairs)
{
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    for (RepairInput *input; repairs->batch.length < BATCH_INPUTS && (input = backlog_take(&repairs->backlog));) {
        g_autofree char *bytes = NULL, *copy = g_strdup_printf("%s/find-%u", repairs->directory, repairs->batch.length);
        size_t size = 0;
        if (!g_file_get_contents(input->path, &bytes, &size, NULL) || size == 0 ||
            (!g_hash_table_add(repairs->seen, sha256_of_bytes(bytes, size)) &&
             input->priority != REPAIR_PRIORITY_CRASH) ||
            !g_file_set_contents_full(copy, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, NULL)) {
            repair_input_free(input);
            continue;
        }
        g_queue_push_tail(&repairs->batch, input);
        g_strv_builder_add(paths, copy);
    }
    return g_strv_builder_end(paths);
}

static bool start_batch(RepairQueue *repairs, GError **error)
{
    if (!make_directory(repairs->directory, 0700, error))
        return false;
    g_auto(GStrv) inputs = fill_batch(repairs);
    if (!inputs[0])
        return true;
    const CampaignContext *context = repairs->context;
    g_autoptr(json_object) request = plan_job_request(context->plan, "repair", inputs, BATCH_SECONDS);
    int64_t crashes = 0;
    for (const GList *link = repairs->batch.head; link; link = link->next)
        crashes += ((const RepairInput *)link->data)->priority == REPAIR_PRIORITY_CRASH;
    json_set_integer(request, "crashes", crashes);
    json_object_object_add(request, "guards", guards_to_json(repairs->guards->bypassed));
    return job_request_set_solver(request, repairs->directory, context->settings, error) &&
           (repairs->job = job_start(context->loop, request, on_result, on_end, repairs, error));
}

bool repair_queue_has_urgent_work(const RepairQueue *repairs)
{
    const RepairInput *next = g_queue_peek_head((GQueue *)&repairs->batch);
    return backlog_count(&repairs->backlog, REPAIR_PRIORITY_NEW_EDGES) > 0 ||
           (next && next->priority <= REPAIR_PRIORITY_NEW_EDGES);
}

static Demand demand(void *data)
{
    RepairQueue *repairs = data;
    if (!repairs->observer || repairs->guards->bypassed->len == 0)
        return (Demand){0};
    observer_refresh(repairs->observer, on_entry, repairs);
    if (!repairs->job && backlog_count(&repairs->backlog, REPAIR_PRIORITY_CRASH) == 0)
        afl_findings_refresh(repairs->crashes, add_crash, repairs);
    bool waiting = backlog_count(&repairs->backlog, REPAIR_PRIORITIES - 1) > 0 && seconds_now() >= repairs->not_before;
    /* Repairing the campaign's own inputs is the quickest way for a new guard to show a gain. */
    bool has_seeds = backlog_count(&repairs->backlog, REPAIR_PRIORITY_SEED) > 0;
    return (Demand){repairs->job || waiting, repairs->job != NULL,
                    .urgent =
                        repair_queue_has_urgent_work(repairs) || (has_seeds && bypass_has_new_guard(repairs->guards))};
}

static void grant(void *data, int cores)
{
    RepairQueue *repairs = data;
    g_autoptr(GError) error = NULL;
    if (cores > 0 && !repairs->job && !start_batch(repairs, &error))
        on_end(NULL, error, repairs);
}

CoreConsumer repair_queue_core_consumer(RepairQueue *repairs)
{
    return (CoreConsumer){demand, grant, .data = repairs};
}
