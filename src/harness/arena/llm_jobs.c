#include "harness/arena/llm_jobs.h"

#include <math.h>

#include "common/base/backoff.h"
#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/log.h"
#include "db/llm/store_accounts.h"
#include "db/tables/store_arenas.h"
#include "harness/arena/run_findings.h"
#include "harness/records/arena_spec.h"
#include "llm/client/llm_answer.h"
#include "llm/client/llm_choice.h"

#define FIRST_PAUSE_SECONDS 15.0
#define OUTAGE_BACKOFF ((BackoffRule){.first_seconds = FIRST_PAUSE_SECONDS, .longest_seconds = 900, .growth = 2})

#define DRAFT_SECONDS 240.0 /* a draft may do anything, such as sleep */

/* `name` is for the status, and `job` is what the child program is asked for. */
static const struct {
    const char *name, *job;
} task_kinds[] = {
    [TASK_WRITE] = {"write", "write"},    [TASK_VALIDATE_DRAFT] = {"draft", "gate"},
    [TASK_CHOOSE] = {"choose", "choose"}, [TASK_CONFIGURE] = {"configure", "configure"},
    [TASK_REVIEW] = {"review", "review"},
};

static void task_free(void *data)
{
    LlmTask *task = data;
    job_free(task->job);
    json_object_put(task->request);
    g_free(task);
}

LlmJobs *llm_jobs_new(Run *run, sd_event *loop, double deadline, LlmChangeFunc on_change, void *data)
{
    if (!run->llm_settings)
        return NULL;
    if (!json_flag(run->spec, "sandbox"))
        log_warning("the sandbox is off: the harnesses that the model writes run with your rights");
    LlmJobs *llm_jobs = g_new(LlmJobs, 1);
    *llm_jobs = (LlmJobs){.run = run,
                          .loop = loop,
                          .deadline = deadline,
                          .on_change = on_change,
                          .data = data,
                          .tasks = g_ptr_array_new_with_free_func(task_free)};
    return llm_jobs;
}

/* Opening the account anew for each job lets a reload change the ceiling. */
static int64_t open_account(const Run *run, GError **error)
{
    g_autofree char *recipient = llm_recipient(run->llm_settings);
    return store_account_open(run->store, ACCOUNT_OF_ARENA, run->id, run->llm_settings, recipient, error);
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
    each_of (Harness, harness, run->harnesses) {
        double cost = json_number(costs, harness->name);
        if (costs && cost != harness->cost_usd) {
            harness->cost_usd = cost;
            run_save_harness(run, harness);
        }
    }
}

void llm_jobs_free(LlmJobs *llm_jobs)
{
    if (!llm_jobs)
        return;
    g_ptr_array_unref(llm_jobs->tasks);
    count_costs(llm_jobs->run);
    json_object_put(llm_jobs->offer);
    g_free(llm_jobs);
}

static void note_trouble(LlmJobs *llm_jobs, const char *trouble, bool is_lasting)
{
    if (llm_jobs->is_off || (!is_lasting && seconds_now() < llm_jobs->paused_until))
        return;
    double pause = backoff_delay(OUTAGE_BACKOFF, llm_jobs->outages++);
    g_autofree char *length = duration_format(pause);
    llm_jobs->paused_until = seconds_now() + pause;
    llm_jobs->is_off = is_lasting;
    json_set_text(llm_jobs->run->state, "model_trouble", trouble);
    log_warning("going on without the model%s%s: %s", is_lasting ? "" : " for ", is_lasting ? "" : length, trouble);
}

static bool outage_is(const json_object *totals, enum llm_outcome outcome)
{
    return g_strcmp0(json_text(totals, "outage_outcome"), llm_outcome_name(outcome)) == 0;
}

static void note_outcome(LlmJobs *llm_jobs, const LlmTask *task, const json_object *totals)
{
    if (json_integer(totals, "heard") > 0) {
        llm_jobs->outages = 0;
        json_object_object_del(llm_jobs->run->state, "model_trouble");
    }
    bool hit_ceiling = outage_is(totals, LLM_CEILING_REACHED);
    llm_jobs->is_budget_low |= hit_ceiling;
    if (json_text(totals, "outage") && !outage_is(totals, LLM_ABANDONED) && (!hit_ceiling || task->was_alone))
        note_trouble(llm_jobs, json_text(totals, "outage"),
                     hit_ceiling || outage_is(totals, LLM_REJECTED) || outage_is(totals, LLM_QUOTA_EXHAUSTED));
    llm_jobs->paused_until = MAX(llm_jobs->paused_until, seconds_now() + json_number(totals, "wait_seconds"));
    if (outage_is(totals, LLM_ABANDONED))
        llm_jobs->paused_until = MAX(llm_jobs->paused_until, seconds_now() + FIRST_PAUSE_SECONDS);
}

bool llm_jobs_was_cut_off(const json_object *done)
{
    return !done || json_text(json_member(done, "model"), "outage");
}

static bool is_question(const LlmTask *task)
{
    return task->kind != TASK_VALIDATE_DRAFT;
}

static void on_result(const char *kind, json_object *value, void *data)
{
    run_findings_take(((LlmTask *)data)->llm_jobs->run, kind, value);
}

static void on_end(json_object *done, const GError *error, void *data)
{
    LlmTask *task = data;
    LlmJobs *llm_jobs = task->llm_jobs;
    task->failure = error ? error->message : NULL;
    if (is_question(task) && error)
        note_trouble(llm_jobs, error->message, error_exit_status(error) == AAFL_ERROR_USAGE);
    else if (is_question(task))
        note_outcome(llm_jobs, task, json_member(done, "model"));
    task->take(llm_jobs, task, done);
    Harness *admitted = !is_question(task) && harness_is(task->harness, HARNESS_ADMITTED) ? task->harness : NULL;
    if (is_question(task))
        count_costs(llm_jobs->run);
    g_ptr_array_remove(llm_jobs->tasks, task);
    llm_jobs->on_change(admitted, llm_jobs->data);
}

json_object *llm_jobs_request(const LlmJobs *llm_jobs, enum llm_task_kind kind, const BuildConfig *config,
                              const char *subject)
{
    bool is_draft = kind == TASK_VALIDATE_DRAFT;
    json_object *request = arena_spec_request(llm_jobs->run->spec, task_kinds[kind].job);
    double left = llm_jobs->deadline - seconds_now() - 1;
    json_set_flag(request, "for_smith", is_draft);

    json_set_text(request, "subject", subject);
    json_set_text(request, "build_directory", json_text(config->build, "directory"));
    json_set_number(request, "work_seconds", left);
    json_set_number(request, "seconds", MAX(is_draft ? MIN(left, DRAFT_SECONDS) : left, 1));
    return request;
}

static int count_questions(const LlmJobs *llm_jobs)
{
    return (int)llm_jobs->tasks->len - llm_jobs_count(llm_jobs, TASK_VALIDATE_DRAFT, NULL);
}

bool llm_jobs_may_ask(const LlmJobs *llm_jobs)
{
    return !llm_jobs->is_off && seconds_now() >= llm_jobs->paused_until &&
           !(llm_jobs->is_budget_low && count_questions(llm_jobs) > 0);
}

void llm_jobs_send(LlmJobs *llm_jobs, json_object *request, LlmTask what)
{
    Run *run = llm_jobs->run;
    LlmTask *task = g_memdup2(&what, sizeof what);
    task->llm_jobs = llm_jobs;
    task->request = request;
    task->was_alone = llm_jobs->is_budget_low;
    g_autoptr(GError) error = NULL;
    int64_t account = is_question(task) ? open_account(run, &error) : 0;
    if (account)
        store_account_add_to_request(run->store, account, request);
    if (!error)
        task->job = job_start_adviser(llm_jobs->loop, request, account ? run->llm_settings : NULL, on_result, on_end,
                                      task, &error);
    if (task->job) {
        g_ptr_array_add(llm_jobs->tasks, task);
    } else {
        note_trouble(llm_jobs, error->message, false);
        task_free(task);
    }
}

int llm_jobs_count(const LlmJobs *llm_jobs, enum llm_task_kind kind, const Harness *harness)
{
    int count = 0;
    each_of (LlmTask, task, llm_jobs->tasks)
        count += task->kind == kind && (!harness || task->harness == harness);
    return count;
}

bool llm_jobs_is_busy(const LlmJobs *llm_jobs)
{
    return llm_jobs && llm_jobs->tasks->len > 0;
}

void llm_jobs_list_jobs(const LlmJobs *llm_jobs, json_object *activity)
{
    each_of (LlmTask, task, llm_jobs ? llm_jobs->tasks : NULL) {
        json_object *job = json_append_map(json_list(activity, "jobs"));
        json_set_text(job, "job", task_kinds[task->kind].name);
        json_share(job, task->request, "subject", NULL);
    }
}
