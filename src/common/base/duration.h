/* Lengths of time as people write them. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define DURATION_MAX_SECONDS (3650 * 86400.0)

/* Takes 90, 0.5, 500ms, 30s, 5m, 1h30m or 2d. `what` names the flag or setting in the usage error. */
bool duration_parse(const char *text, const char *what, double *seconds, GError **error);
/* "0.4s", "42s", "5m03s", "1h30m" or "2d04h". */
char *duration_format(double seconds);

/* Seconds on the monotonic clock. */
double seconds_now(void);
/* The same on the wall clock, which files and other processes share. */
double seconds_since_epoch(void);
