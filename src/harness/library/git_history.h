/* What git knows of a tree's recent changes. */
#pragma once

#include "common/base/json_helpers.h"

#define HISTORY_COMMITS 60

/* [{file, age, hunks: [{first, last, function}]}], where a file is relative to the
 * tree and the newest commit has age 0. Empty without a history. */
json_object *history_changes(const char *tree, const char *scratch);
