/* The work of aafl-dbkeeper, which is the parent of a private cluster's server. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Creates or upgrades the cluster if need be, and runs its server until the last user has left. */
bool supervise_cluster(const char *state_directory, GError **error);
