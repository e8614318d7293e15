/* Names what targets must not reach: the ways into the database, and the files that may hold keys. */
#pragma once

#include "common/config/settings.h"

/* Turns isolation on, unless AAFL_SANDBOX is off. Call it before any target starts. */
void secrets_hide(const Settings *settings);
/* The private cluster of a further state directory. */
void secrets_hide_cluster(const char *state_directory);
/* For one who starts targets before the private cluster: only a directory that exists can be hidden. */
void secrets_reserve_cluster(const Settings *settings);
