#include "harness/arena/llm_jobs.h"

#include <math.h>

#include "common/base/backoff.h"
#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/log.h"
#include "db/tables/store_accounts.h"
#include "db/tables/store_arenas.h"
#include "harness/vet/arena_order.h"
#include "llm/client/llm_answer.h"

#define FIRST_PAUSE_SECONDS 15.0
#define OUTAGE_BACKOFF ((BackoffRule){.first_seconds = FIRST_PAUSE_SECONDS, .longest_seconds = 900, .growth = 2})
#define LEAST_SECONDS 3.0   /* with less left of the run, no job starts */
#define DRAFT_SECONDS 240.0 /* a draft may do anything, such as sleep */

static void errand_free(void *data)
{
    Errand *errand = data;
    job_free(errand->job);
    json_object_put(errand->request);
    g_free(errand);
}

Counsel *counsel_new(Run *run, sd_event *loop, double deadline, CounselFunc on_change, void *data)
{
    if (!run->llm_settings)
        return NULL;
    if (!json_flag(run->order, "sandbox"))
        log_warning("the sandbox is off: the harnesses that the model writes run with your rights");
    Counsel *counsel = g_new(Counsel, 1);
    *counsel = (Counsel){.run = run,
                         .loop = loop,
                         .deadline = deadline,
                         .on_change = on_change,
                         .data = data,
                         .errands = g_ptr_array_new_with_free_func(errand_free)};
    return counsel;
}

/* Binding it anew for each job lets a reload change the ceiling. */
static int64_t open_account(const Run *run, GError **error)
{
    return store_account_open(run->store, ACCOUNT_OF_ARENA, run->id, run->llm_settings, error);
}

/* The ledger also knows the calls of jobs that were killed. */
static void count_costs(Run *run)
{
    int64_t account = open_account(run, NULL);
    json_object *spend = account ? store_account_spend(run->store, account, NULL) : NULL;
    if (!spend)
        return;
    json_object_object_add(run->state, "model", spend);
    json_share(run->state, spend, "cost_usd", NULL);
    g_autoptr(json_object) costs = store_arena_costs(run->store, run->id, NULL);
    json_each (record, run->harnesses) {
        double cost = json_number(costs, json_text(record, "name"));
        if (costs && cost != json_number(record, "cost_usd")) {
            json_set_number(record, "cost_usd", cost);
            run_save_harness(run, record);
        }
    }
}

void counsel_free(Counsel *counsel)
{
    if (!counsel)
        return;
    g_ptr_array_unref(counsel->errands);
    count_costs(counsel->run);
    json_object_put(counsel->offer);
    g_free(counsel);
}

static void note_trouble(Counsel *counsel, const char *trouble, bool is_lasting)
{
    if (counsel->is_off || (!is_lasting && seconds_now() < counsel->paused_until))
        return;
    double pause = backoff_delay(OUTAGE_BACKOFF, counsel->outages++);
    g_autofree char *length = duration_format(pause);
    counsel->paused_until = seconds_now() + pause;
    counsel->is_off = is_lasting;
    json_set_text(counsel->run->state, "model_trouble", trouble);
    log_warning("going on without the model%s%s: %s", is_lasting ? "" : " for ", is_lasting ? "" : length, trouble);
}

static bool outage_is(const json_object *totals, enum llm_outcome outcome)
{
    return g_strcmp0(json_text(totals, "outage_outcome"), llm_outcome_name(outcome)) == 0;
}

static void note_outcome(Counsel *counsel, const Errand *errand, const json_object *totals)
{
    if (json_integer(totals, "heard") > 0) {
        counsel->outages = 0;
        json_object_object_del(counsel->run->state, "model_trouble");
    }
    bool is_poor = outage_is(totals, LLM_CEILING_REACHED);
    counsel->is_thrifty |= is_poor;
    if (json_text(totals, "outage") && !outage_is(totals, LLM_ABANDONED) && (!is_poor || errand->was_alone))
        note_trouble(counsel, json_text(totals, "outage"),
                     is_poor || outage_is(totals, LLM_REJECTED) || outage_is(totals, LLM_QUOTA_EXHAUSTED));
    counsel->paused_until = MAX(counsel->paused_until, seconds_now() + json_number(totals, "wait_seconds"));
    if (outage_is(totals, LLM_ABANDONED))
        counsel->paused_until = MAX(counsel->paused_until, seconds_now() + FIRST_PAUSE_SECONDS);
}

bool counsel_was_cut_off(const json_object *done)
{
    return !done || json_text(json_member(done, "model"), "outage");
}

static bool is_question(const Errand *errand)
{
    return !json_flag(errand->request, "for_smith");
}

static void on_result(const char *kind, json_object *value, void *data)
{
    if (g_str_equal(kind, "finding"))
        run_add_finding(((Errand *)data)->counsel->run, value);
}

static void on_end(json_object *done, const GError *error, void *data)
{
    Errand *errand = data;
    Counsel *counsel = errand->counsel;
    errand->failure = error ? error->message : NULL;
    if (is_question(errand) && error)
        note_trouble(counsel, error->message, error_exit_status(error) == AAFL_ERROR_USAGE);
    else if (is_question(errand))
        note_outcome(counsel, errand, json_member(done, "model"));
    errand->take(counsel, errand, done);
    json_object *admitted = !is_question(errand) && harness_is(errand->subject, "admitted") ? errand->subject : NULL;
    if (is_question(errand))
        count_costs(counsel->run);
    g_ptr_array_remove(counsel->errands, errand);
    counsel->on_change(admitted, counsel->data);
}

json_object *counsel_request(const Counsel *counsel, const char *job, const World *world, const char *subject)
{
    bool is_draft = g_str_equal(job, "draft");
    json_object *request = order_request(counsel->run->order, is_draft ? "gate" : job);
    double left = counsel->deadline - seconds_now() - 1;
    json_set_flag(request, "for_smith", is_draft);
    json_set_text(request, "errand", job);
    json_set_text(request, "subject", subject);
    json_set_text(request, "build_directory", json_text(world->build, "directory"));
    json_set_number(request, "work_seconds", left);
    json_set_number(request, "seconds", MAX(is_draft ? MIN(left, DRAFT_SECONDS) : left, 1));
    return request;
}

static int count_questions(const Counsel *counsel)
{
    return (int)counsel->errands->len - counsel_count(counsel, "draft", NULL);
}

bool counsel_may_ask(const Counsel *counsel)
{
    return !counsel->is_off && seconds_now() >= counsel->paused_until &&
           !(counsel->is_thrifty && count_questions(counsel) > 0);
}

void counsel_send(Counsel *counsel, json_object *request, json_object *subject, ErrandFunc take)
{
    Run *run = counsel->run;
    Errand *errand = g_new(Errand, 1);
    *errand = (Errand){counsel, request, subject, take, .was_alone = counsel->is_thrifty};
    g_autoptr(GError) error = NULL;
    int64_t account = is_question(errand) ? open_account(run, &error) : 0;
    if (account)
        store_account_add_to_request(run->store, account, request);
    if (!error)
        errand->job = job_start_adviser(counsel->loop, request, account ? run->llm_settings : NULL, on_result, on_end,
                                        errand, &error);
    if (errand->job) {
        g_ptr_array_add(counsel->errands, errand);
    } else {
        note_trouble(counsel, error->message, false);
        errand_free(errand);
    }
}

int counsel_count(const Counsel *counsel, const char *job, const json_object *subject)
{
    int count = 0;
    each_of (Errand, errand, counsel->errands)
        count += g_str_equal(json_text(errand->request, "errand"), job) && (!subject || errand->subject == subject);
    return count;
}

void counsel_advance(Counsel *counsel)
{
    if (!counsel || counsel->deadline - seconds_now() < LEAST_SECONDS)
        return;
    judge_advance(counsel);
    if (json_flag(counsel->run->order, "fuzz_only"))
        return;
    gaps_advance(counsel);
    workers_advance(counsel);
}

void counsel_note_level(Counsel *counsel, bool is_final)
{
    if (counsel && counsel_may_ask(counsel))
        gaps_offer(counsel, is_final);
    counsel_advance(counsel);
}

bool counsel_is_busy(const Counsel *counsel)
{
    return counsel && counsel->errands->len > 0;
}

void counsel_list_jobs(const Counsel *counsel, json_object *activity)
{
    each_of (Errand, errand, counsel ? counsel->errands : NULL) {
        json_object *job = json_append_map(json_list(activity, "jobs"));
        json_set_text(job, "job", json_text(errand->request, "errand"));
        json_share(job, errand->request, "subject", NULL);
    }
}
