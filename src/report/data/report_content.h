/* The content of a report: its report.json, as docs/formats.md describes it. */
#pragma once

#include "harness/arena/arena_run.h"
#include "report/data/status_scope.h"

/* Adds the `landings` and `gains` of one of the status's campaigns to it. */
bool report_add_gains(Store *store, json_object *campaign, GError **error);

/* `output` is where its files are now; NULL for where it ran. */
json_object *report_of_campaign(Store *store, int64_t campaign, const char *output, GError **error);
/* The scope names the run. */
json_object *report_of_arena(const StatusScope *scope, GError **error);
/* For the daemon of a run that has ended. It does without a database that is away. */
json_object *report_of_run(const Run *run);
