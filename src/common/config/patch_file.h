/* The lines that a patch changes, from a unified diff as git, diff -u or a mail program saves it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define PATCH_MAX_BYTES (64 << 20)
#define PATCH_MAX_LINES 100000 /* that it changes */

/*
 * Each is "FILE:LINE" in the patched source, where the first folder of FILE, such as git's b/, is no part of the
 * source's path. Where lines were only removed, it is the next line, and ends in a plus sign. Free with g_strfreev().
 */
char **patch_changed_lines(const char *path, GError **error);

/* For the value of --address, which may be NULL. *lines stays NULL if it names no patch. */
bool patch_read_if_named(const char *address, char ***lines, GError **error);
