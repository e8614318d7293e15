/*
 * What all of the worker's jobs share. The protocol is private to aafl's programs.
 *
 * A job is one JSON object on standard input. Results are JSON objects on standard output, one a line, each with a
 * single member that names its kind. The last is `done` or `error`; a worker that ends without one has failed. Standard
 * error carries plain diagnostic lines. Killing the worker ends every process it started.
 *
 * Every job has these members:
 * - `job`: `survey`, `quick`, `screen`, `solve`, `explore`, `force`, `repair`, `triage`, `marker`, `census`,
 *   `uncovered`, `describe` or `script`
 * - `target`: `argv`, `env`, `directory`, `input_file`, `extension` (engine/process/target.h)
 * - `inputs`: paths of input files, most wanted first
 * - `scratch`: an existing directory for temporary files; the caller removes it
 * - `seconds`: time limit; 0 for none. A survey may overrun it by 8 s, so as to finish one slow input
 * - `address`, `changed_lines`: optional, for `survey`, `quick` and `explore`: the place to aim at and, for a patch,
 *   its lines as `FILE:LINE`
 * - `debug`: write what is being tried to standard error
 * - `output`: for a job that writes files: the directory
 * - `findings`: optional: the folder of findings in which to save each run that crashes or may hang
 * - `crashing_output`: optional: where an input goes that would be written to `output`, but has crashed the target
 * - `z3_seconds`: for a job that solves: the limit for one Z3 query
 * - `z3_directory`, `keep_scripts`: optional: the working directory of Z3's helper; whether to write each query there
 *   as SMT-LIB
 *
 * `{"error": {"message": TEXT, "usage": BOOL}}` has `usage` set when the user must change something, as for a target
 * that never reads its input. `{"warning": TEXT}` reports a skipped input or a trace cut short.
 *
 * Without `findings`, each such run is printed as `{"failed_run": {"content", "origin", "hang", "signal",
 * "bypassed"}}`, with the input in base64. A trace that meets a limit counts only if a native run of a quarter of a
 * second does not end either.
 *
 * With an address, `{"aim": {GOAL: {...}}}` tells of each goal whose state has changed: `reached`, with `input` or
 * `crashed`, or else `distance` and `nearest`. A survey puts that in `done`. With `aim_inputs`, it adds each input's
 * `digest` and `content`; with `all_blockers`, a survey lists other blockers too; with `awaits_libraries`, a place that
 * `dlopen` may yet bring is no error.
 */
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
/* Returns only if it fails. */
json_object *run_generator(json_object *request, GError **error);
