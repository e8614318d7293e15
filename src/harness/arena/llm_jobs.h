/*
 * The model tier of a run. Its jobs run beside the pool's and take none of its slots, so a slow or absent model holds
 * nothing up. Each function of the first part does nothing with NULL.
 */
#pragma once

#include "common/job/job.h"
#include "harness/arena/arena_run.h"

typedef struct Counsel Counsel;
/* Called after each job. `record` is the harness that it admitted, or NULL. */
typedef void (*CounselFunc)(json_object *record, void *data);

/* NULL for a run without a model. */
Counsel *counsel_new(Run *run, sd_event *loop, double deadline, CounselFunc on_change, void *data);
/* Ends its jobs, and counts what they cost. */
void counsel_free(Counsel *counsel);
/* Starts what is due. */
void counsel_advance(Counsel *counsel);
/* Coverage has levelled off: what is left may go to the model. `is_final`: generation will get no further targets. */
void counsel_note_level(Counsel *counsel, bool is_final);
bool counsel_is_busy(const Counsel *counsel);
/* Appends {job, subject} for each to `jobs` of the activity. */
void counsel_list_jobs(const Counsel *counsel, json_object *activity);
/* llm_judge.c: rejects the harnesses that the judge has turned down, unless they are among the `busy` (or NULL). */
void judge_enforce(Run *run, const GPtrArray *busy);

/* The rest is for the tier's own files. */
typedef struct Errand Errand;
/* `done` is NULL if the job failed; the errand then has `failure`. */
typedef void (*ErrandFunc)(Counsel *counsel, Errand *errand, json_object *done);

struct Errand {
    Counsel *counsel;
    json_object *request;
    json_object *subject; /* borrowed: a harness's record or a finding; NULL for the others */
    ErrandFunc take;
    Job *job;
    const char *failure;
    bool was_alone; /* no other could hold money meanwhile */
};

struct Counsel {
    Run *run;
    sd_event *loop;
    double deadline, paused_until;
    CounselFunc on_change;
    void *data;
    GPtrArray *errands;
    int outages;        /* in a row */
    bool is_off;        /* asking again cannot help */
    bool is_thrifty;    /* the money that is left serves only one question at a time */
    json_object *offer; /* {configuration, candidates, count}, while the model has yet to choose */
    guint offers;       /* made so far: the strategies take turns */
    guint spent_worlds; /* with this many built, nothing more was left to offer */
};

/* llm_jobs.c */
json_object *counsel_request(const Counsel *counsel, const char *job, const World *world, const char *subject);
/* Whether a question may be put now. */
bool counsel_may_ask(const Counsel *counsel);
/* Takes the request. The job "draft" is aafl-smith's gate, and all others are aafl-adviser's. */
void counsel_send(Counsel *counsel, json_object *request, json_object *subject, ErrandFunc take);
/* How many jobs of that name are under way, for that subject unless it is NULL. */
int counsel_count(const Counsel *counsel, const char *job, const json_object *subject);
/* Whether the job ended because the model could not be had, and is to be tried again. */
bool counsel_was_cut_off(const json_object *done);

/* llm_targets.c: what is left for the model. */
void gaps_offer(Counsel *counsel, bool is_final);
void gaps_advance(Counsel *counsel);
/* Whether a function still leads to code that is worth a model's time. */
bool gaps_remain(const Run *run, const World *world, const Function *function);
/* llm_drafts.c: one for each target, from the first question to the gate's last word. */
void workers_advance(Counsel *counsel);
/* llm_judge.c */
void judge_advance(Counsel *counsel);
