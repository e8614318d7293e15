#include "campaign/bypass/repair_queue.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "campaign/afl/afl_file.h"
#include "campaign/bypass/repair_outcomes.h"
#include "common/base/duration.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/job/job.h"

#define BATCH_FINDS 64
#define BATCH_SECONDS 1.0
#define SWAMPED_FINDS 256
#define RETRY_SECONDS 2.0
#define MOST_MISHAPS 3
#define MOST_KEPT_UNCONFIRMED 100

struct Mender {
    const CampaignContext *context;
    Guards *guards;
    Observer *observer; /* NULL while no fuzzer runs behind guards */
    Backlog backlog;
    GHashTable *seen; /* hashes of the finds taken and of their repairs, which come back through the peer directory */
    GHashTable *mishaps; /* path of a crash -> its repairs that ended without a verdict */
    char *directory;     /* of the batch */
    Job *job;
    GQueue batch; /* of Find: those still to be reported */
    Outcomes outcomes;
    GError *error; /* of the store; later results are left for another batch */
    double not_before;
};

static void end_batch(Mender *mender)
{
    g_clear_pointer(&mender->job, job_free);
    g_clear_error(&mender->error);
    remove_tree(mender->directory);
    for (Find *find; (find = g_queue_pop_tail(&mender->batch));) {
        g_autofree char *hash = sha256_of_file(find->path, NULL);
        if (hash)
            g_hash_table_remove(mender->seen, hash);
        backlog_add(&mender->backlog, find);
    }
    mender->outcomes.counts.dropped += mender->backlog.dropped;
    mender->backlog.dropped = 0;
    g_autoptr(GError) error = NULL;
    if (!outcomes_record(&mender->outcomes, &error))
        log_debug("%s", error->message); /* they are kept for the next batch */
}

Mender *mender_new(const CampaignContext *context, Guards *guards)
{
    Mender *mender = g_new(Mender, 1);
    *mender = (Mender){context,
                       guards,
                       .seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                       .mishaps = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                       .directory = plan_state_path(context->plan, "repairs"),
                       .outcomes = outcomes_new(context, guards)};
    return mender;
}

void mender_follow(Mender *mender, const char *output)
{
    end_batch(mender);
    backlog_clear(&mender->backlog);
    g_hash_table_remove_all(mender->seen);
    g_hash_table_remove_all(mender->mishaps);
    observer_free(mender->observer);
    mender->observer = output ? observer_new(output) : NULL;
}

void mender_free(Mender *mender)
{
    if (!mender)
        return;
    mender_follow(mender, NULL);
    outcomes_clear(&mender->outcomes);
    g_hash_table_unref(mender->seen);
    g_hash_table_unref(mender->mishaps);
    g_free(mender->directory);
    g_free(mender);
}

bool mender_is_swamped(const Mender *mender)
{
    return backlog_count(&mender->backlog, PROMISE_NEW_EDGES) > SWAMPED_FINDS;
}

static void add_find(Mender *mender, const char *directory, const char *name, enum promise promise, bool imported)
{
    Find find = {g_build_filename(directory, name, NULL), promise, imported};
    backlog_add(&mender->backlog, g_memdup2(&find, sizeof find));
}

static void on_entry(Instance *instance, const AflEntry *entry, void *mender)
{
    /* On resuming, afl-fuzz renames its own finds to seeds, and keeps the old name after the new. */
    const char *earlier = strstr(entry->name, ",orig:id:");
    g_autoptr(AflEntry) before = earlier ? afl_entry_parse(earlier + strlen(",orig:")) : NULL;
    const AflEntry *origin = before ? before : entry;
    enum promise promise = origin->seed ? PROMISE_SEED : origin->new_edges ? PROMISE_NEW_EDGES : PROMISE_HIT_COUNTS;
    add_find(mender, instance->queue->path, entry->name, promise, origin->seed || origin->party);
}

static unsigned mishaps_of(const Mender *mender, const char *path)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(mender->mishaps, path));
}

/* A crash's file is removed once it is dealt with, so those that are there are the ones to do. */
static void add_crashes(Mender *mender, const Instance *instance)
{
    g_autofree char *directory = g_build_filename(instance->path, "crashes", NULL);
    g_autoptr(GDir) folder = g_dir_open(directory, 0, NULL);
    for (const char *name;
         folder && backlog_count(&mender->backlog, PROMISE_CRASH) < BATCH_FINDS && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(directory, name, NULL);
        if (!g_str_has_prefix(name, "README") && mishaps_of(mender, path) < MOST_MISHAPS)
            add_find(mender, directory, name, PROMISE_CRASH, false);
    }
}

static void put_aside(const Mender *mender, const Find *find)
{
    g_autofree char *directory = plan_state_path(mender->context->plan, "unconfirmed"),
                    *hash = sha256_of_file(find->path, NULL);
    g_autofree char *path = g_build_filename(directory, hash, NULL);
    if (!hash || afl_file_count_inputs(directory, ".") >= MOST_KEPT_UNCONFIRMED ||
        !make_directory(directory, 0700, NULL) || rename(find->path, path) != 0)
        unlink(find->path);
}

/* A crash without a verdict, as while the target is rebuilt, stays where it is and is tried again. */
static void settle_first(Mender *mender, const json_object *result)
{
    g_autoptr(Find) find = g_queue_pop_head(&mender->batch);
    if (!find || find->promise != PROMISE_CRASH)
        return;
    unsigned mishaps = mishaps_of(mender, find->path) + 1;
    bool judged = json_object_object_get(result, "crashed") != NULL, confirmed = json_flag(result, "crashed");
    mender->outcomes.counts.crashes_unconfirmed += judged ? !confirmed : mishaps == MOST_MISHAPS;
    if (!judged)
        g_hash_table_insert(mender->mishaps, g_strdup(find->path), GUINT_TO_POINTER(mishaps));
    else if (confirmed)
        unlink(find->path);
    else
        put_aside(mender, find);
}

static void on_result(const char *kind G_GNUC_UNUSED, json_object *result, void *data)
{
    Mender *mender = data;
    const Find *find = g_queue_peek_head(&mender->batch);
    if (!find || mender->error || !outcomes_take(&mender->outcomes, find, result, &mender->error))
        return;
    char *hash = json_text(result, "path") ? sha256_of_file(json_text(result, "path"), NULL) : NULL;
    if (hash)
        g_hash_table_add(mender->seen, hash);
    settle_first(mender, result);
}

static void on_end(json_object *done G_GNUC_UNUSED, const GError *error, void *data)
{
    Mender *mender = data;
    /* The find that the worker was at may be the cause. */
    if (error && !mender->error)
        settle_first(mender, NULL);
    if (error || mender->error) {
        log_warning("a repair failed: %s", (error ? error : mender->error)->message);
        mender->not_before = seconds_now() + RETRY_SECONDS;
    }
    end_batch(mender);
    mender->context->wake(mender->context->wake_data);
}

/* Copies, since afl-fuzz rewrites its files when it trims. */
static char **fill_batch(Mender *mender)
{
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    for (Find *find; mender->batch.length < BATCH_FINDS && (find = backlog_take(&mender->backlog));) {
        g_autofree char *bytes = NULL, *copy = g_strdup_printf("%s/find-%u", mender->directory, mender->batch.length);
        size_t size = 0;
        if (!g_file_get_contents(find->path, &bytes, &size, NULL) || size == 0 ||
            (!g_hash_table_add(mender->seen, sha256_of_bytes(bytes, size)) && find->promise != PROMISE_CRASH) ||
            !g_file_set_contents_full(copy, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, NULL)) {
            find_free(find);
            continue;
        }
        g_queue_push_tail(&mender->batch, find);
        g_strv_builder_add(paths, copy);
    }
    return g_strv_builder_end(paths);
}

static bool start_batch(Mender *mender, GError **error)
{
    if (!make_directory(mender->directory, 0700, error))
        return false;
    g_auto(GStrv) inputs = fill_batch(mender);
    if (!inputs[0])
        return true;
    const CampaignContext *context = mender->context;
    g_autoptr(json_object) request =
        job_request_new("repair", target_to_json(context->plan->target), inputs, BATCH_SECONDS);
    int64_t crashes = 0;
    for (const GList *link = mender->batch.head; link; link = link->next)
        crashes += ((const Find *)link->data)->promise == PROMISE_CRASH;
    json_set_integer(request, "crashes", crashes);
    json_object_object_add(request, "guards", guards_to_json(mender->guards->open));
    return job_request_set_solver(request, mender->directory, context->settings, error) &&
           (mender->job = job_start(context->loop, request, on_result, on_end, mender, error));
}

bool mender_has_promising_work(const Mender *mender)
{
    const Find *next = g_queue_peek_head((GQueue *)&mender->batch);
    return backlog_count(&mender->backlog, PROMISE_NEW_EDGES) > 0 || (next && next->promise <= PROMISE_NEW_EDGES);
}

static Demand demand(void *data)
{
    Mender *mender = data;
    if (!mender->observer || mender->guards->open->len == 0)
        return (Demand){0};
    observer_refresh(mender->observer, on_entry, mender);
    bool crashes_listed = mender->job || backlog_count(&mender->backlog, PROMISE_CRASH) > 0;
    for (unsigned i = 0; !crashes_listed && i < mender->observer->instances->len; i++)
        add_crashes(mender, mender->observer->instances->pdata[i]);
    bool waiting = backlog_count(&mender->backlog, PROMISES - 1) > 0 && seconds_now() >= mender->not_before;
    /* Repairing the campaign's own inputs is the quickest way for a new guard to show a gain. */
    bool has_seeds = backlog_count(&mender->backlog, PROMISE_SEED) > 0;
    return (Demand){mender->job || waiting, mender->job != NULL,
                    .urgent = mender_has_promising_work(mender) || (has_seeds && guards_have_new(mender->guards))};
}

static void grant(void *data, int seats)
{
    Mender *mender = data;
    g_autoptr(GError) error = NULL;
    if (seats > 0 && !mender->job && !start_batch(mender, &error))
        on_end(NULL, error, mender);
}

Contender mender_contender(Mender *mender)
{
    return (Contender){demand, grant, .data = mender};
}
