/* How the program that does a job answers. */
#pragma once

#include "common/base/json_helpers.h"

/* Prints {kind: value} and drops the value. */
void job_report(const char *kind, json_object *value);
/* Prints `done`, or else the error, and returns the exit status. */
int job_report_end(json_object *done, const GError *error);
/* From now on, messages go to the one who started the job. */
bool job_start_log(const json_object *request, GError **error);
