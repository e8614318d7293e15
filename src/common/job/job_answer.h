/* How the program that does a job answers. */
#pragma once

#include "common/base/json_helpers.h"

#define JOB_TURN_DESCRIPTOR 3
#define JOB_TURN_FILE "turn.json" /* in the job's scratch directory */

/* For a resident job: waits for its next turn. NULL once there will be none. */
json_object *job_await_turn(const json_object *request);

/* Prints {kind: value} and drops the value. */
void job_report(const char *kind, json_object *value);
/* Prints `done`, or else the error, and returns the exit status. */
int job_report_end(json_object *done, const GError *error);
/* From now on, messages go to the one who started the job. */
bool job_start_log(const json_object *request, GError **error);
