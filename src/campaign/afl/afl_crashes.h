/* Saves a crash that aafl confirmed in an instance's crashes/. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Far above the 10,000 that afl-fuzz saves, so that the ids never meet. */
#define AFL_FIRST_ADDED_CRASH 900000

/* `field` says in its name where it came from. *path is the new file, or NULL if that content was added before. No file
 * is replaced. */
bool afl_crash_add(const char *instance, GBytes *content, int signal, const char *field, char **path, GError **error);
