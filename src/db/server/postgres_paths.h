/* Finds PostgreSQL's server programs, which Debian keeps out of PATH. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The directory with initdb and postgres: of that major version, or with NULL the newest. */
char *postgres_find_programs(const char *version, GError **error);
/* The major version of the programs in that directory; 0 if they do not say. */
int postgres_major_version(const char *directory);
/* False, with the remedy, if the state directory has a cluster of a version that is not installed. */
bool postgres_can_read(const char *state_directory, GError **error);
