/* The files of a report. */
#pragma once

#include "common/base/json_helpers.h"
#include "common/base/result_folder.h"
#include "db/store.h"

#define REPORT_PAGE "report.html"

/* A usage error if a file that a report would replace there is not aafl's. */
bool publish_check_place(const char *directory, GError **error);
/* Each file is replaced in one step. One that is not aafl's stays, with a warning. Those of another run or campaign,
 * and those that were edited, are kept as result_folder.h says. */
bool publish_report(json_object *report, const char *directory, GError **error);
/* The same in two steps, between which more files can be put. */
ResultFolder *publish_open(const json_object *report, const char *directory);
bool publish_report_in(json_object *report, ResultFolder *folder, GError **error);
/* Writes a campaign's report into LOG_DIR/NAME, and returns the path of its page. */
char *publish_in_logs(Store *store, int64_t campaign, const char *log_directory, GError **error);
