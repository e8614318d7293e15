/* Git, object stores and CI artefacts keep no empty directories, and PostgreSQL does not start without its own. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Makes the empty directories that the data directory of this major version lacks. */
bool data_folders_restore(const char *data, int version, GError **error);
