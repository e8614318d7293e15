/* One job of docs/worker.md: what all kinds share. */
#pragma once

#include "common/job/job_answer.h"
#include "engine/blockers/user_address.h"
#include "engine/search/attempt.h"

typedef struct {
    json_object *request;
    Target *target;
    Address *address;
    char **inputs;
    Solver solver;
    bool any_read; /* the target has read some input */
    unsigned unread;
} Work;

Work *work_new(json_object *request, GError **error);
void work_free(Work *work);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Work, work_free)

void work_warn(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* NULL, after a warning, if it cannot be read or is too large. */
GBytes *work_read_input(const char *path);
/* Warns of a trace that was cut short. Fails once it is plain that the target reads no input. */
Trace *work_trace_input(Work *work, GBytes *input, const char *path, GError **error);

/* Writes it to the job's `output`, named by its content so that nothing else there is ever replaced. Returns the path.
 */
char *work_save_input(const Work *work, const char *prefix, GBytes *input, GError **error);
/* The job's `guards`, as tracer_force() takes them. */
GHashTable *work_forced_guards(const Work *work, GError **error);

/* Each prints its results and returns the `done` object. */
json_object *run_survey(Work *work, GError **error);
json_object *run_solving(Work *work, GError **error);
json_object *run_force(Work *work, GError **error);
json_object *run_repair(Work *work, GError **error);
json_object *run_marker(Work *work, GError **error);
json_object *run_census(Work *work, GError **error);
json_object *run_describe(Work *work, GError **error);
/* It has no target. */
json_object *run_script(json_object *request, GError **error);
