#include "campaign/discovery/uncovered_worker.h"

#include "campaign/observe/queue_cursors.h"
#include "common/base/backoff.h"
#include "common/base/duration.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/job/job.h"
#include "db/llm/store_questions.h"
#include "db/tables/store_solutions.h"
#include "llm/client/question_yield.h"

/*
 * An answer was paid for, and a question is of most use early in a stall. So this much of the work takes a core at
 * once. Like all work that has yet to prove itself, it is charged to the share that the fuzzers give up anyway.
 */
#define FIRST_SECONDS 8.0
#define SHARE_OF_AGE 0.02
#define TURN_SECONDS 0.5
#define EXHAUSTED_SECONDS 120.0
#define RESTART_BACKOFF ((BackoffRule){.first_seconds = 5, .longest_seconds = 3600, .growth = 4})

struct UncoveredWorker {
    const CampaignContext *context;
    QuickWorker *quick;
    LoopFunc on_turn;
    void *data;
    Job *job;
    GHashTable *cursors; /* in the queues */
    bool has_answer;     /* to try */
    json_object *plan;   /* the kinds of the questions to prepare; NULL if none are wanted */
    json_object *gains;  /* these, and a turn's result, wait for the database */
    json_object *result;
    int64_t on_trial;            /* the question whose answer the worker has; else 0 */
    double turn_started, worked; /* on the clock of the shares */
    double exhausted_until[QUESTION_KINDS];
    bool in_turn, unsuited;
    double restart_at;
    Backoff backoff;
};

UncoveredWorker *uncovered_worker_new(const CampaignContext *context, QuickWorker *quick, LoopFunc on_turn, void *data)
{
    UncoveredWorker *worker = g_new(UncoveredWorker, 1);
    *worker = (UncoveredWorker){
        context, quick, on_turn, data, .cursors = queue_cursors_new(), .gains = json_object_new_array()};
    return worker;
}

static void drop_wishes(UncoveredWorker *worker)
{
    worker->has_answer = worker->in_turn = false;
    g_clear_pointer(&worker->plan, json_object_put);
}

void uncovered_worker_forget(UncoveredWorker *worker)
{
    g_clear_pointer(&worker->job, job_free);
    g_hash_table_remove_all(worker->cursors);
    drop_wishes(worker);
    worker->unsuited = false;
}

static bool store_result(UncoveredWorker *worker, GError **error)
{
    const CampaignContext *context = worker->context;
    for (; json_count(worker->gains) > 0; json_object_array_del_idx(worker->gains, 0, 1)) {
        const json_object *gain = json_object_array_get_idx(worker->gains, 0);
        g_autoptr(GBytes) content = json_to_bytes(json_member(gain, "content"));
        g_autofree char *method = g_strconcat(METHOD_OF_QUESTION, json_text(gain, "kind"), NULL);
        if (!store_solution_add(context->store, context->id, NULL, method, NULL, content, 0, error))
            return false;
    }
    json_each (verdict, json_member(worker->result, "judged"))
        if (!store_question_judge(context->store, verdict, error))
            return false;
    json_object *questions = json_member(worker->result, "questions");
    if (questions && !store_questions_add(context->store, context->id, questions, error))
        return false;
    g_clear_pointer(&worker->result, json_object_put);
    return true;
}

void uncovered_worker_free(UncoveredWorker *worker)
{
    if (!worker)
        return;
    uncovered_worker_forget(worker);
    store_result(worker, NULL);
    g_hash_table_unref(worker->cursors);
    json_object_put(worker->gains);
    json_object_put(worker->result);
    g_free(worker);
}

static bool plan_questions(UncoveredWorker *worker, GError **error)
{
    const CampaignContext *context = worker->context;
    g_autoptr(json_object) kinds = store_question_yields(context->store, context->id, error);
    unsigned excluded = 0;
    for (int kind = 0; kind < QUESTION_KINDS; kind++)
        excluded |= seconds_now() < worker->exhausted_until[kind] ? 1u << kind : 0;
    g_autoptr(json_object) plan = yields_plan(
        yields_from_json(kinds), (unsigned)settings_number(context->settings, SETTING_K_VOTE_COUNT), excluded);
    worker->plan = kinds && json_count(plan) > 0 ? g_steal_pointer(&plan) : NULL;
    return kinds != NULL;
}

/* Under an emulator nothing can try the inputs that missed their branch, and they must not pile up in the database. */
static bool discard_answer(const CampaignContext *context, GError **error)
{
    g_autoptr(json_object) turn = store_questions_for_turn(context->store, context->id, error);
    json_each (question, json_member(turn, "answered"))
        if (!store_question_judge(context->store, question, error))
            return false;
    return turn != NULL;
}

/* A gain ends the stall, but not the questions. Nor does an edge that the fuzzer finds while they are prepared. */
bool uncovered_worker_step(UncoveredWorker *worker, bool stalled, GError **error)
{
    const CampaignContext *context = worker->context;
    QuestionCounts counts;
    if (!store_result(worker, error))
        return false;
    if (worker->in_turn || seconds_now() < worker->restart_at ||
        settings_number(context->settings, SETTING_LLM_MAX_CONSULTATIONS) == 0)
        return true;
    if (!store_questions_count(context->store, context->id, &counts, error))
        return false;
    if (worker->unsuited)
        return counts.answered == 0 || discard_answer(context, error);
    worker->has_answer = counts.answered > 0;
    bool is_due = (stalled || counts.is_gaining) && counts.waiting + counts.answered == 0;
    return !is_due || worker->plan || plan_questions(worker, error);
}

static void end_turn(UncoveredWorker *worker, json_object *result)
{
    worker->worked += shares_seconds_since(worker->context->shares, worker->turn_started, seconds_now());
    worker->in_turn = false;
    if (json_flag(result, "measuring")) {
        worker->context->wake(worker->context->wake_data);
        return;
    }
    json_each (kind, json_member(result, "exhausted"))
        worker->exhausted_until[question_kind_named(json_object_get_string(kind))] = seconds_now() + EXHAUSTED_SECONDS;
    json_each (verdict, json_member(result, "judged")) {
        int64_t edges = json_integer(verdict, "edges");
        json_object *fields = json_object_new_object();
        json_set_text(fields, "event", "answer");
        json_share(fields, verdict, "kind", "subject", "edges", NULL);
        log_fields(LEVEL_INFO, fields, "the model's inputs for %s gained %" G_GINT64_FORMAT " edge%s",
                   json_text(verdict, "subject"), edges, plural(edges));
    }
    log_debug("uncovered code has taken %.2f s so far", worker->worked);
    worker->result = json_object_get(result);
    worker->on_trial = 0;
    drop_wishes(worker);
    worker->on_turn(worker->data);
}

static void on_result(const char *kind, json_object *value, void *data)
{
    UncoveredWorker *worker = data;
    if (g_str_equal(kind, "gain"))
        json_object_array_add(worker->gains, json_object_get(value));
    else if (g_str_equal(kind, "turn"))
        end_turn(worker, value);
}

/* An answer that took the worker with it is not tried again. */
static void on_end(G_GNUC_UNUSED json_object *done, const GError *error, void *data)
{
    UncoveredWorker *worker = data;
    if (error)
        log_warning("cannot tell the model what is uncovered: %s", error->message);
    else
        log_info("the target runs under an emulator, so the model is asked only about blockers");
    if (worker->on_trial && !worker->result) {
        worker->result = json_object_new_object();
        json_set_integer(json_append_map(json_list(worker->result, "judged")), "id", worker->on_trial);
    }
    worker->on_trial = 0;
    worker->restart_at = seconds_now() + backoff_after_failure(&worker->backoff, RESTART_BACKOFF);
    uncovered_worker_forget(worker);
    worker->unsuited = !error;
    worker->on_turn(worker->data);
}

static Demand demand(void *data)
{
    const UncoveredWorker *worker = data;
    bool has_work = worker->in_turn || worker->has_answer || worker->plan;
    double allowed = FIRST_SECONDS + SHARE_OF_AGE * (seconds_now() - worker->context->shares->started);
    return (Demand){has_work, worker->in_turn || (has_work && worker->worked < allowed), .urgent = true};
}

static bool start(UncoveredWorker *worker, GError **error)
{
    g_autoptr(json_object) request = plan_job_request(worker->context->plan, "uncovered", (char *[]){NULL}, 0);
    json_set_flag(request, "resident", true);
    worker->job = job_start(worker->context->loop, request, on_result, on_end, worker, error);
    return worker->job != NULL;
}

static void grant(void *data, int cores)
{
    UncoveredWorker *worker = data;
    const CampaignContext *context = worker->context;
    if (cores == 0 || worker->in_turn)
        return;
    g_autoptr(json_object) turn = store_questions_for_turn(context->store, context->id, NULL);
    g_autoptr(GError) error = NULL;
    /* The campaign's own steps report a database that stays away. */
    if (!turn) {
        drop_wishes(worker);
        return;
    }
    if (!worker->job && !start(worker, &error)) {
        on_end(NULL, error, worker);
        return;
    }
    json_each (question, json_member(turn, "answered")) {
        worker->on_trial = json_integer(question, "id");
        quick_worker_add_tokens(worker->quick, json_member(question, "answer"));
    }
    if (!json_member(turn, "answered"))
        json_object_object_add(turn, "ask", json_object_get(worker->plan));
    g_auto(GStrv) inputs = queue_cursors_advance(worker->cursors, context->observer, NULL);
    json_set_texts(turn, "inputs", inputs);
    json_set_number(turn, "most_tries", settings_number(context->settings, SETTING_LLM_MAX_CONSULTATIONS));
    json_set_number(turn, "seconds", TURN_SECONDS);
    worker->in_turn = true;
    worker->turn_started = context->shares->clock;
    job_give_turn(worker->job, turn);
}

CoreConsumer uncovered_worker_core_consumer(UncoveredWorker *worker)
{
    return (CoreConsumer){demand, grant, .data = worker};
}
