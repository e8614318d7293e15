/* Whether this host has a campaign's files itself, at the same paths and with the same content. */
#pragma once

#include "common/base/json_helpers.h"

/* Remembers the hashes of files that have not changed. */
typedef GHashTable LocalFiles;
LocalFiles *local_files_new(void);

/*
 * Says what this host lacks; NULL if it lacks nothing. `campaign` is one of store_campaigns_live(), and `manifest` may
 * be NULL.
 */
char *local_files_obstacle(LocalFiles *files, const json_object *campaign, const json_object *manifest);
