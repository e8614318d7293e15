/*
 * How close inputs have come to the goals of --address. A report is a JSON object with a member for each goal, by its
 * name; worker_job.h lists what those hold.
 */
#pragma once

#include "common/base/json_helpers.h"

/* Keeps the better state of each goal, and logs what is new. Returns whether any goal was reached or came closer. */
bool aim_report_merge(json_object *report, const json_object *news);
bool aim_report_is_complete(const json_object *report);
/* The lines of a closing summary. Free with g_strfreev(). */
char **aim_report_lines(const json_object *report, const char *address);
/* Prints them as a part of a command's summary. */
void aim_report_print(const json_object *report, const char *address);
