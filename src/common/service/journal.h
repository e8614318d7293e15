/* The log as entries of systemd's journal, with a priority and fields. */
#pragma once

#include "common/base/log.h"

/* The message id of a new crash. systemd/aafl.catalog explains it. */
#define JOURNAL_FINDING_ID "5d1c0e7ab3f44f6c9a82c41e96b7d203"

/* If standard error is the journal, the log goes there in this form from now on. `project` may be NULL. */
void journal_adopt(const char *project);

/* The NAME=value texts of one entry. A member `blocker` of `fields` (or NULL) becomes AAFL_BLOCKER, and so on. */
char **journal_entry(enum log_level level, json_object *fields, const char *message);
