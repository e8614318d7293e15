/* What to give afl-fuzz as -i. */
#pragma once

#include "campaign/setup/campaign_plan.h"

/*
 * "-" for an instance that can resume; else a directory. afl-fuzz takes no single file and skips symbolic links, so
 * such seeds are copied first. A fuzzer that is added to a resumed campaign starts from the first one's queue.
 */
char *seeds_for_instance(const Plan *plan, const char *instance, GError **error);

/* Copies a seed under a name that begins with the number, and cuts it to the size that afl-fuzz takes. */
bool seeds_copy_one(const char *from, const char *directory, unsigned number, GError **error);
