/* Keeps the targets of campaigns from aafl's secrets: they see the host's files, but for a few, and no other process's
 * memory or environment. docs/security.md draws the boundary. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* These two calls apply to the whole process. Isolation is off until it is enabled. */
void isolation_enable(bool enabled);
/* A file will read as empty, and a directory cannot be entered. It counts for children that start while it exists. */
void isolation_hide(const char *path);
/* Whether isolation_hide() was given this file or directory. The path must have no links. */
bool isolation_hides(const char *real);

/* A usage error, with the remedy, where the host forbids it. */
bool isolation_check(GError **error);
/* Whether this user's other processes could be isolated. This one may be undumpable, as after giving up root. */
bool isolation_check_host(GError **error);
/* Whether isolation is enabled and possible. The log says once if it is not possible. */
bool isolation_applies(void);
/* For a child, between fork and exec. */
bool isolation_enter(void);
