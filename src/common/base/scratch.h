/* Temporary directories that do not pile up when their owner is killed. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* An absolute path in TMPDIR. The first call of a process includes scratch_sweep(). */
char *scratch_make(GError **error);
/* Removes the directory and frees the path, which may be NULL. */
void scratch_free(char *path);

/* Removes this user's directories whose process has ended. */
void scratch_sweep(void);

/* False, with the remedy, if TMPDIR is too full for a job. */
bool scratch_has_room(GError **error);
