/* Runs one job in a child program, which the job's name chooses. worker_job.h describes requests and results. */
#pragma once

#include "common/base/json_helpers.h"
#include "common/config/settings.h"
#include "common/spawn/event_loop.h"

/* The jobs of aafl-smith. */
enum arena_job {
    ARENA_JOB_BUILD,
    ARENA_JOB_VALIDATE,
    ARENA_JOB_FUZZ,
    ARENA_JOB_BREAK,
    ARENA_JOB_REPLAY,
    ARENA_JOB_CHECK,
    ARENA_JOBS
};
extern const char *const arena_job_names[ARENA_JOBS];
/* Returns ARENA_JOBS for any other name, or NULL. */
enum arena_job arena_job_named(const char *name);

/* Takes `target`, from target_to_json(). `debug` follows the log level; `scratch` is added when the job starts. */
json_object *job_request_new(const char *kind, json_object *target, char *const *inputs, double seconds);

/* Adds what a job that solves needs. `output` may be NULL for a survey. With DEBUG_MODE, the log says once where
 * Z3's scripts go. */
bool job_request_set_solver(json_object *request, const char *output, const Settings *settings, GError **error);

/* Any result but a warning, which is logged. `value` is borrowed. Must not free the job. NULL ignores them. */
typedef void (*JobResultFunc)(const char *kind, json_object *value, void *data);
/* Called once, when the worker is gone, with either `done` or `error`; both are borrowed. May free the job. The
 * error is AAFL_ERROR_USAGE if the worker said so. */
typedef void (*JobEndFunc)(json_object *done, const GError *error, void *data);

typedef struct Job Job;

/* Borrows `request`. The loop must come from loop_new(). A worker that overruns its `seconds` is killed. */
Job *job_start(sd_event *loop, json_object *request, JobResultFunc on_result, JobEndFunc on_end, void *data,
               GError **error);
/*
 * Gives a job whose request has `resident` its next turn, which lasts about the turn's `seconds`. The worker ends it
 * with the result `turn`, and then waits. One that overruns its turn is killed.
 */
void job_give_turn(Job *job, json_object *turn);
/* Kills a worker that still runs, with no further calls, and removes the scratch directory. */
void job_free(Job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_free)

/* Runs a job to its end on a loop of its own. On success *done is a new reference, or NULL if SIGINT or SIGTERM cut
 * the job short. Unless the request has `quiet`, the log shows that it is still at work. */
bool job_run(json_object *request, JobResultFunc on_result, void *data, json_object **done, GError **error);

/* The same two for a job of aafl-adviser, which gets the settings, secrets and all. */
Job *job_start_adviser(sd_event *loop, json_object *request, const Settings *settings, JobResultFunc on_result,
                       JobEndFunc on_end, void *data, GError **error);
bool job_run_adviser(json_object *request, const Settings *settings, JobResultFunc on_result, void *data,
                     json_object **done, GError **error);
