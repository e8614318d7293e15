/* Views of scope_status(). Each returns lines that end in newlines and are safe to print on a terminal. */
#pragma once

#include "common/base/json_helpers.h"
#include "db/store.h"

/* Each campaign with its findings, the places of campaign_add_places() and its solutions, and each arena with its
 * harnesses. */
char *report_status_text(json_object *status);
/* A line for each project and host. */
char *report_overview_text(json_object *status);

/* Valid UTF-8 whatever the target's names hold. */
char *report_status_json(json_object *status);
char *report_json_line(json_object *status);

/* What a foreground command prints at its end: what was gained, and what still blocks and why. */
char *report_summary(Store *store, int64_t id, GError **error);
