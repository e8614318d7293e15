/* The files of a report. */
#pragma once

#include "common/base/json_helpers.h"
#include "db/store.h"

#define REPORT_PAGE "report.html"

/* A usage error if a file that a report would replace there is not aafl's. */
bool publish_check_place(const char *directory, GError **error);
/* Each file is replaced in one step. One that is not aafl's stays, with a warning. */
bool publish_report(json_object *report, const char *directory, GError **error);
/* Writes a campaign's report into LOG_DIR/NAME, and returns the path of its page. */
char *publish_in_logs(Store *store, int64_t campaign, const char *log_directory, GError **error);
