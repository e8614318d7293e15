/* Names what targets must not reach: the ways into the database, and the files that may hold keys. */
#pragma once

#include "common/config/settings.h"

/* Turns isolation on, unless AAFL_SANDBOX is off. Call it before any target starts. */
void secrets_hide(const Settings *settings);
/* Adds an arena file to what secrets_hide() hides, in this process and in the daemons that it starts. */
void secrets_hide_arena(const char *path);
/* The name of a setting that holds a key or leads to a shared database; else NULL. */
const char *secrets_to_protect(const Settings *settings);
/*
 * After secrets_hide(): a usage error if there is such a setting, isolation is on, and this host cannot isolate. A
 * private database is no reason to refuse: it holds no key, and its targets can write to the folder that it lies in.
 */
bool secrets_check_isolation(const Settings *settings, GError **error);
/* Hides the private cluster of a further state directory. */
void secrets_hide_cluster(const char *state_directory);
/* Creates the cluster's directories, for a caller that starts targets before the cluster: only a directory that exists
 * can be hidden. */
void secrets_reserve_cluster(const Settings *settings);
