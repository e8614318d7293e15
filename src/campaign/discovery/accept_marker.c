#include "campaign/discovery/accept_marker.h"

#include "campaign/afl/afl_findings.h"
#include "campaign/afl/afl_peer.h"
#include "common/base/duration.h"
#include "common/base/log.h"
#include "common/job/job.h"
#include "db/tables/store_campaigns.h"

#define BATCH_INPUTS 512
#define BATCH_SECONDS 1.0
#define RETRY_SECONDS 10.0

struct Marker {
    const CampaignContext *context;
    GHashTable *listed; /* paths */
    GQueue waiting;     /* borrows them */
    uint64_t changes;   /* of the observer, when its queues were last listed */
    AflFindings *crashes;
    int64_t solutions;
    Job *job;
    double started, not_before;
    bool found;
};

Marker *marker_new(const CampaignContext *context)
{
    if (!context->plan->accept_marker)
        return NULL;
    Marker *marker = g_new(Marker, 1);
    *marker = (Marker){context, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                       .crashes = afl_findings_in_output(context->plan->output, AFL_CRASHES), .started = seconds_now()};
    return marker;
}

void marker_free(Marker *marker)
{
    if (!marker)
        return;
    job_free(marker->job);
    g_queue_clear(&marker->waiting);
    g_hash_table_unref(marker->listed);
    afl_findings_free(marker->crashes);
    g_free(marker);
}

/* Takes the path. */
static void list_input(Marker *marker, char *path)
{
    if (g_hash_table_contains(marker->listed, path)) {
        g_free(path);
        return;
    }
    g_hash_table_add(marker->listed, path);
    g_queue_push_tail(&marker->waiting, path);
}

static bool list_crash(const AflFinding *crash, void *marker)
{
    list_input(marker, g_strdup(crash->path));
    return true;
}

void marker_collect(Marker *marker, int64_t solutions)
{
    if (!marker || marker->found)
        return;
    const Observer *observer = marker->context->observer;
    while (marker->solutions < solutions)
        list_input(marker, afl_peer_file(marker->context->plan->output, marker->solutions++));
    for (unsigned i = 0; i < observer->instances->len; i++) {
        const Instance *instance = observer->instances->pdata[i];
        for (unsigned e = 0; marker->changes != observer->changes && e < instance->queue->entries->len; e++)
            list_input(marker, g_build_filename(instance->queue->path,
                                                ((const AflEntry *)instance->queue->entries->pdata[e])->name, NULL));
    }
    afl_findings_refresh(marker->crashes, list_crash, marker);
    marker->changes = observer->changes;
}

/* Keeps a copy of the input, since afl-fuzz may trim from the entry what made the target print. */
static bool accept(Marker *marker, const char *input, GError **error)
{
    const CampaignContext *context = marker->context;
    g_autofree char *copy = g_build_filename(context->plan->output, AFL_PEER_NAME, "accepted", NULL), *bytes = NULL;
    size_t size;
    if (!g_file_get_contents(input, &bytes, &size, error) ||
        !g_file_set_contents_full(copy, bytes, (gssize)size, G_FILE_SET_CONTENTS_CONSISTENT, 0600, error) ||
        !store_campaign_accept(context->store, context->id, context->plan->accept_marker, error))
        return false;
    marker->found = true;
    g_autofree char *elapsed = duration_format(seconds_now() - marker->started);
    json_object *fields = json_object_new_object();
    json_set_text(fields, "event", "accepted");
    json_set_text(fields, "path", copy);
    log_fields(LEVEL_INFO, fields, "the target printed \"%s\" after %s, for the input in %s",
               context->plan->accept_marker, elapsed, copy);
    return true;
}

static void postpone(Marker *marker, const GError *error)
{
    log_fields(marker->not_before ? LEVEL_DEBUG : LEVEL_WARNING, NULL, "cannot look for the marker: %s; trying again",
               error->message);
    marker->not_before = seconds_now() + RETRY_SECONDS;
}

static void on_end(json_object *done, const GError *failure, void *data)
{
    Marker *marker = data;
    g_clear_pointer(&marker->job, job_free);
    g_autoptr(GError) error = NULL;
    if (failure || (json_text(done, "input") && !accept(marker, json_text(done, "input"), &error)))
        postpone(marker, failure ? failure : error);
    for (int64_t i = 0; !error && i < json_integer(done, "inputs"); i++)
        g_queue_pop_head(&marker->waiting);
    marker->context->wake(marker->context->wake_data);
}

static Demand demand(void *data)
{
    const Marker *marker = data;
    bool waiting = !marker->found && marker->waiting.length > 0 && seconds_now() >= marker->not_before;
    return (Demand){waiting, marker->job != NULL, .urgent = true};
}

static void grant(void *data, int cores)
{
    Marker *marker = data;
    if (cores == 0 || marker->job)
        return;
    char *inputs[BATCH_INPUTS + 1] = {0};
    size_t count = 0;
    for (const GList *link = marker->waiting.head; link && count < BATCH_INPUTS; link = link->next)
        inputs[count++] = link->data;
    const Plan *plan = marker->context->plan;
    g_autoptr(json_object) request = plan_job_request(plan, "marker", inputs, BATCH_SECONDS);
    json_set_text(request, "marker", plan->accept_marker);
    g_autoptr(GError) error = NULL;
    if (!(marker->job = job_start(marker->context->loop, request, NULL, on_end, marker, &error)))
        postpone(marker, error);
}

CoreConsumer marker_core_consumer(Marker *marker)
{
    return (CoreConsumer){demand, grant, .data = marker};
}
