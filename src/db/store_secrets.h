/* Names what targets must not reach: the ways into the database, and the files that may hold keys. */
#pragma once

#include "common/config/settings.h"

/* Turns isolation on, unless AAFL_SANDBOX is off. Call it before any target starts. */
void secrets_hide(const Settings *settings);
/* Hides the private cluster of a further state directory. */
void secrets_hide_cluster(const char *state_directory);
/* Creates the cluster's directories, for a caller that starts targets before the cluster: only a directory that exists
 * can be hidden. */
void secrets_reserve_cluster(const Settings *settings);
