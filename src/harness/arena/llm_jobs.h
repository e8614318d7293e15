/*
 * The LLM's part of a run. Its jobs run beside the pool's and take none of its slots, so a slow or absent LLM holds
 * nothing up. The functions that the pool calls do nothing with NULL.
 */
#pragma once

#include "common/job/job.h"
#include "harness/arena/arena_run.h"

typedef struct LlmJobs LlmJobs;
/* Called after each job. `harness` is the one that the job admitted, or NULL. */
typedef void (*LlmChangeFunc)(Harness *harness, void *data);

/* NULL for a run without an LLM. */
LlmJobs *llm_jobs_new(Run *run, sd_event *loop, double deadline, LlmChangeFunc on_change, void *data);
/* Ends the jobs, and counts what they cost. */
void llm_jobs_free(LlmJobs *llm_jobs);

bool llm_jobs_is_busy(const LlmJobs *llm_jobs);
/* Appends {job, subject} for each task to `jobs` of the activity. */
void llm_jobs_list_jobs(const LlmJobs *llm_jobs, json_object *activity);

/* The rest is for the other llm_*.c files. */
enum llm_task_kind { TASK_WRITE, TASK_VALIDATE_DRAFT, TASK_CHOOSE, TASK_CONFIGURE, TASK_REVIEW };

typedef struct LlmTask LlmTask;
/* `done` is NULL if the job failed; the task then has `failure`. */
typedef void (*LlmTaskFunc)(LlmJobs *llm_jobs, LlmTask *task, json_object *done);

struct LlmTask {
    LlmJobs *llm_jobs;
    enum llm_task_kind kind;
    LlmTaskFunc take;
    Harness *harness;      /* borrowed; NULL unless the task is about a harness */
    ArenaFinding *finding; /* the same for a finding */
    int64_t turns;         /* the harness's, when the task began */
    json_object *request;
    Job *job;
    const char *failure;
    bool was_alone; /* no other task had money reserved meanwhile */
};

struct LlmJobs {
    Run *run;
    sd_event *loop;
    double deadline, paused_until;
    LlmChangeFunc on_change;
    void *data;
    GPtrArray *tasks;
    int outages;             /* in a row */
    bool is_off;             /* asking the LLM again cannot help */
    bool is_budget_low;      /* the money that is left serves only one question at a time */
    json_object *offer;      /* {configuration, candidates, count}, while the LLM has yet to choose */
    guint offers;            /* made so far, to rotate through the strategies */
    guint exhausted_configs; /* with this many built, nothing more was left to offer */
};

json_object *llm_jobs_request(const LlmJobs *llm_jobs, enum llm_task_kind kind, const BuildConfig *config,
                              const char *subject);
/* Whether a question may be put now. */
bool llm_jobs_may_ask(const LlmJobs *llm_jobs);
/* Takes the request. The caller sets the task's kind, its `take` and what it is about. */
void llm_jobs_send(LlmJobs *llm_jobs, json_object *request, LlmTask what);
/* Counts the tasks of that kind that are under way, for that harness unless it is NULL. */
int llm_jobs_count(const LlmJobs *llm_jobs, enum llm_task_kind kind, const Harness *harness);
/* Whether the job ended because the LLM was unavailable, and is to be tried again. */
bool llm_jobs_was_cut_off(const json_object *done);
