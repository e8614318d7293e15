#include "campaign/discovery/quick_worker.h"

#include "campaign/afl/afl_dictionary.h"
#include "campaign/discovery/campaign_aim.h"
#include "campaign/observe/queue_cursors.h"
#include "common/base/backoff.h"
#include "common/base/duration.h"
#include "common/base/log.h"
#include "common/job/job.h"
#include "db/tables/store_solutions.h"
#include "db/tables/store_work_counts.h"

/* The pass starts as if it had gained this much, so that it has a few seconds in which to show what it can do. */
#define EDGES_IN_ADVANCE 8
#define BEGINNING_SECONDS 2.0
#define RESTART_BACKOFF ((BackoffRule){.first_seconds = 1, .longest_seconds = 600, .growth = 4})

struct QuickWorker {
    const CampaignContext *context;
    LoopFunc on_settled;
    void *data;
    Job *job;
    GHashTable *cursors; /* in the queues */
    GQueue unstored;     /* of json_object: solutions */
    AflDictionary *dictionary;
    bool in_turn, has_work;
    bool unsuited; /* the target has no fork server */
    bool has_begun;
    double first_turn, restart_at;
    Backoff backoff;
};

static void stop(QuickWorker *worker)
{
    g_clear_pointer(&worker->job, job_free);
    g_hash_table_remove_all(worker->cursors);
    worker->in_turn = worker->has_work = false;
}

QuickWorker *quick_worker_new(const CampaignContext *context, LoopFunc on_settled, void *data)
{
    QuickWorker *worker = g_new(QuickWorker, 1);
    *worker = (QuickWorker){context, on_settled, data, .cursors = queue_cursors_new(),
                            .dictionary = afl_dictionary_open(context->plan->output)};
    return worker;
}

void quick_worker_free(QuickWorker *worker)
{
    if (!worker)
        return;
    stop(worker);
    g_hash_table_unref(worker->cursors);
    afl_dictionary_free(worker->dictionary);
    for (json_object *solution; (solution = g_queue_pop_head(&worker->unstored));)
        json_object_put(solution);
    g_free(worker);
}

void quick_worker_forget(QuickWorker *worker)
{
    stop(worker);
    worker->unsuited = false;
    worker->restart_at = 0;
    worker->backoff = (Backoff){0};
}

static bool is_wanted(const QuickWorker *worker)
{
    return !worker->unsuited && settings_switch(worker->context->settings, SETTING_QUICK_PASS);
}

bool quick_worker_has_begun(const QuickWorker *worker)
{
    return worker->has_begun || !is_wanted(worker);
}

static void note_beginning(QuickWorker *worker)
{
    if (!worker->has_begun)
        worker->on_settled(worker->data);
    worker->has_begun = true;
}

bool quick_worker_store(QuickWorker *worker, GError **error)
{
    const CampaignContext *context = worker->context;
    for (json_object *solution; (solution = g_queue_peek_head(&worker->unstored));) {
        g_autoptr(GBytes) content = json_to_bytes(json_member(solution, "content"));
        g_autoptr(Blocker) blocker = blocker_from_json(json_member(solution, "blocker"));
        if (!store_quick_solution_add(context->store, context->id, blocker, json_text(solution, "method"),
                                      json_text(solution, "example"), content, error))
            return false;
        json_object_put(g_queue_pop_head(&worker->unstored));
    }
    return true;
}

void quick_worker_add_tokens(QuickWorker *worker, json_object *turn)
{
    json_each (text, json_member(turn, "tokens")) {
        g_autoptr(GBytes) token = json_to_bytes(text);
        afl_dictionary_add(worker->dictionary, g_bytes_get_data(token, NULL), g_bytes_get_size(token));
    }
    /* The next turn tries again, and the delivery of solutions reports a full disk. */
    afl_dictionary_save(worker->dictionary, NULL);
}

static void end_turn(QuickWorker *worker, json_object *turn)
{
    const CampaignContext *context = worker->context;
    worker->in_turn = false;
    worker->has_work = json_flag(turn, "has_work");
    quick_worker_add_tokens(worker, turn);
    /* The campaign's own steps report a database that stays away. */
    if (worker->unstored.length == 0)
        store_work_counts_add(context->store, context->id, turn, NULL);
    if (json_member(turn, "tactics"))
        log_debug("quick pass: %d branches tried, %d candidates run; %d inputs wait",
                  (int)json_integer(turn, "branches"), (int)json_integer(turn, "candidates"),
                  (int)json_integer(turn, "waiting"));
    if (!worker->has_work || seconds_now() > worker->first_turn + BEGINNING_SECONDS)
        note_beginning(worker);
    context->wake(context->wake_data);
}

static void on_result(const char *kind, json_object *value, void *data)
{
    QuickWorker *worker = data;
    if (g_str_equal(kind, "turn")) {
        end_turn(worker, value);
    } else if (g_str_equal(kind, "aim")) {
        campaign_aim_note(worker->context, value);
    } else if (g_str_equal(kind, "solution") && json_text(value, "content")) {
        g_queue_push_tail(&worker->unstored, json_object_get(value));
        if (worker->unstored.length == 1)
            quick_worker_store(worker, NULL);
    }
}

/* Surveys meet the same trouble with a target, and warn of it. */
static void on_end(G_GNUC_UNUSED json_object *done, const GError *error, void *data)
{
    QuickWorker *worker = data;
    if (error)
        log_fields(worker->backoff.failures == 1 ? LEVEL_WARNING : LEVEL_DEBUG, NULL, "the quick pass starts again: %s",
                   error->message);
    else
        log_info("the target has no fork server that aafl can use, so its branches are solved one at a time");
    worker->unsuited = !error;
    worker->restart_at = seconds_now() + backoff_after_failure(&worker->backoff, RESTART_BACKOFF);
    stop(worker);
    note_beginning(worker);
    worker->context->wake(worker->context->wake_data);
}

static Demand demand(void *data)
{
    QuickWorker *worker = data;
    bool has_work = worker->has_work || queue_cursors_are_behind(worker->cursors, worker->context->observer);
    bool may_work = is_wanted(worker) && worker->unstored.length == 0 && seconds_now() >= worker->restart_at;
    return (Demand){worker->in_turn || (has_work && may_work), worker->in_turn, .urgent = !worker->has_begun};
}

static bool start(QuickWorker *worker, GError **error)
{
    const CampaignContext *context = worker->context;
    g_autoptr(json_object) request = plan_job_request(context->plan, "quick", (char *[]){NULL}, 0);
    json_set_flag(request, "resident", true);
    plan_add_aim(context->plan, request);
    if (job_request_set_solver(request, NULL, context->settings, error))
        worker->job = job_start(context->loop, request, on_result, on_end, worker, error);
    if (worker->job && worker->backoff.failures == 0) {
        worker->first_turn = seconds_now();
        shares_credit(context->shares, SOURCE_QUICK_PASS, EDGES_IN_ADVANCE, 0);
    }
    return worker->job != NULL;
}

static void grant(void *data, int cores)
{
    QuickWorker *worker = data;
    g_autoptr(GError) error = NULL;
    if (cores == 0 || worker->in_turn)
        return;
    if (!worker->job && !start(worker, &error)) {
        on_end(NULL, error, worker);
        return;
    }
    g_auto(GStrv) inputs = queue_cursors_advance(worker->cursors, worker->context->observer, NULL);
    g_autoptr(json_object) turn = json_object_new_object();
    json_set_texts(turn, "inputs", inputs);
    json_set_number(turn, "seconds", SHARES_SLICE_SECONDS);
    worker->in_turn = true;
    job_give_turn(worker->job, turn);
}

CoreConsumer quick_worker_core_consumer(QuickWorker *worker)
{
    return (CoreConsumer){demand, grant, .data = worker};
}
