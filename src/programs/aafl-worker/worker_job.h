/* One job of docs/worker.md: what all kinds share. */
#pragma once

#include "common/job/job_answer.h"
#include "engine/aim/aim.h"
#include "engine/search/loop/concolic_engine.h"

typedef struct {
    json_object *request;
    Target *target;
    Aim *aim; /* NULL without an address */
    char **inputs;
    Engine engine;
    bool any_read; /* the target has read some input */
    unsigned unread;
    const char *input_path;  /* of the one of `inputs` that is being traced */
    GHashTable *failed_runs; /* by digest, the ending of each that was reported; ENDING_NONE if it bypassed a guard */
    GError *unsaved;         /* why one of them could not be saved; the job then fails */
} WorkerJob;

WorkerJob *worker_job_new(json_object *request, GError **error);
void worker_job_free(WorkerJob *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WorkerJob, worker_job_free)

void job_warn(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* NULL, after a warning, if it cannot be read or is too large. */
GBytes *job_read_input(const char *path);
/* Warns of a trace that was cut short. Fails once it is plain that the target reads no input. */
Trace *job_trace_input(WorkerJob *job, GBytes *input, const char *path, GError **error);

/* Writes it to the job's `output`, named by its content so that nothing else there is ever replaced. One that has
 * crashed goes to `crashing_output`, if the job has that. Returns the path.
 */
char *job_save_input(const WorkerJob *job, const char *prefix, GBytes *input, GError **error);
/* The job's `guards`, as tracer_bypass() takes them. */
GHashTable *job_bypassed_guards(const WorkerJob *job, GError **error);

/* Prints what is new of the way to the job's address, if it has one. */
void job_report_aim(WorkerJob *job);

/* Adds `methods` and `tactics` to a result: their counts since the last call. */
void job_add_counters(WorkerJob *job, json_object *result);

/* Each prints its results and returns the `done` object. */
json_object *run_survey(WorkerJob *job, GError **error);
json_object *run_quick_pass(WorkerJob *job, GError **error);
json_object *run_screen(WorkerJob *job, GError **error);
json_object *run_solving(WorkerJob *job, GError **error);
json_object *run_patch(WorkerJob *job, GError **error);
json_object *run_repair(WorkerJob *job, GError **error);
json_object *run_marker(WorkerJob *job, GError **error);
json_object *run_census(WorkerJob *job, GError **error);
json_object *run_triage(WorkerJob *job, GError **error);
json_object *run_describe(WorkerJob *job, GError **error);
json_object *run_uncovered(WorkerJob *job, GError **error);
/* It has no target. */
json_object *run_script(json_object *request, GError **error);
