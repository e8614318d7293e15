#include "campaign/discovery/function_census.h"

#include "campaign/observe/queue_cursors.h"
#include "common/base/duration.h"
#include "common/base/log.h"
#include "common/job/job.h"
#include "db/tables/store_history.h"

#define BATCH_INPUTS 1000
#define BATCH_SECONDS 1.0
#define LAST_BATCH_SECONDS 3.0
#define CORE_SHARE 0.05
#define FIRST_SECONDS 10.0 /* the first survey and solutions matter more */
#define LONGEST_FINISH_SECONDS 5.0
#define MOST_FAILURES 3

struct Census {
    const CampaignContext *context;
    GHashTable *cursors;  /* in the queues */
    GQueue waiting;       /* paths */
    json_object *modules; /* the modules that earlier jobs saw */
    int64_t replayed;
    int failures; /* in a row */
    bool due;     /* a job waits for a core */
    Job *job;
    double began; /* on the clock of the shares */
    double last_seconds, not_before;
};

Census *census_new(const CampaignContext *context)
{
    Census *census = g_new(Census, 1);
    *census = (Census){context, queue_cursors_new(), .not_before = seconds_now() + FIRST_SECONDS};
    return census;
}

void census_forget(Census *census)
{
    g_clear_pointer(&census->job, job_free);
    g_clear_pointer(&census->modules, json_object_put);
    g_queue_clear_full(&census->waiting, g_free);
    g_hash_table_remove_all(census->cursors);
    census->replayed = census->failures = 0;
    census->due = false;
}

void census_free(Census *census)
{
    if (!census)
        return;
    census_forget(census);
    g_hash_table_unref(census->cursors);
    g_free(census);
}

/* An input that runs a new line has a new edge. */
static void collect(Census *census)
{
    g_auto(GStrv) paths = queue_cursors_advance(census->cursors, census->context->observer, afl_entry_may_add_edges);
    for (char **path = paths; *path; path++)
        g_queue_push_tail(&census->waiting, g_strdup(*path));
}

static json_object *next_request(const Census *census, double seconds)
{
    char *inputs[BATCH_INPUTS + 1] = {0};
    size_t count = 0;
    for (const GList *link = census->waiting.head; link && count < BATCH_INPUTS; link = link->next)
        inputs[count++] = link->data;
    const Plan *plan = census->context->plan;
    json_object *request = plan_job_request(plan, "census", inputs, seconds);
    g_autofree char *cache = plan_state_path(plan, PLAN_VISITS), *lcov = plan_state_path(plan, PLAN_TRACEFILE);
    json_set_text(request, "lcov", lcov);
    json_set_text(request, "cache", cache);
    json_object_object_add(request, "modules", json_object_get(census->modules));
    return request;
}

static double job_seconds(const Census *census)
{
    return shares_seconds_since(census->context->shares, census->began, seconds_now());
}

/* The inputs keep waiting until their result is stored. */
static void take_result(Census *census, json_object *done, const GError *failure)
{
    const CampaignContext *context = census->context;
    census->last_seconds = job_seconds(census);
    census->not_before = seconds_now() + census->last_seconds / CORE_SHARE;
    census->failures = failure ? census->failures + 1 : 0;
    g_autoptr(json_object) record = json_object_new_object();
    int64_t count = json_integer(done, "inputs");
    json_share(record, done, "functions", "unentered", "uncovered", NULL);
    json_set_integer(record, "inputs", census->replayed + count);
    json_set_integer(record, "remaining", census->waiting.length - count);
    json_set_text(record, "failure", failure ? failure->message : NULL);
    g_autoptr(GError) error = NULL;
    bool keeps_old = failure && census->replayed;
    if (keeps_old || !store_census_save(context->store, context->id, record, &error)) {
        log_debug("cannot count the target's functions: %s", keeps_old ? failure->message : error->message);
        return;
    }
    for (census->replayed += count; count > 0; count--)
        g_free(g_queue_pop_head(&census->waiting));
    json_object_put(census->modules);
    census->modules = json_object_get(json_member(done, "modules"));
}

static void on_end(json_object *done, const GError *failure, void *data)
{
    Census *census = data;
    take_result(census, done, failure);
    g_clear_pointer(&census->job, job_free);
    census->context->wake(census->context->wake_data);
}

static bool has_work(Census *census)
{
    if (census->failures < MOST_FAILURES)
        collect(census);
    return census->failures < MOST_FAILURES && census->waiting.length > 0;
}

void census_step(Census *census, bool wait)
{
    census->due = !wait && !census->job && seconds_now() >= census->not_before && has_work(census);
}

static Demand demand(void *data)
{
    const Census *census = data;
    return (Demand){census->due || census->job, census->job != NULL, .seconds = census->last_seconds};
}

static void grant(void *data, int cores)
{
    Census *census = data;
    if (cores == 0 || !census->due)
        return;
    census->due = false;
    g_autoptr(json_object) request = next_request(census, BATCH_SECONDS);
    g_autoptr(GError) error = NULL;
    census->began = census->context->shares->clock;
    if (!(census->job = job_start(census->context->loop, request, NULL, on_end, census, &error)))
        take_result(census, NULL, error);
}

CoreConsumer census_core_consumer(Census *census)
{
    return (CoreConsumer){demand, grant, .data = census};
}

void census_finish(Census *census)
{
    double expected = MAX(census->last_seconds, census->job ? job_seconds(census) : 0);
    g_clear_pointer(&census->job, job_free);
    if (expected > LONGEST_FINISH_SECONDS || !has_work(census))
        return;
    g_autoptr(json_object) request = next_request(census, LAST_BATCH_SECONDS), done = NULL;
    g_autoptr(GError) error = NULL;
    if (!job_run(request, NULL, NULL, &done, &error) || done)
        take_result(census, done, error);
}
