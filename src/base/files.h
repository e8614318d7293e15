/* Small jobs on files and directories. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Like mkdir -p. A usage error unless the result is a directory that we can write to. */
bool make_directory(const char *path, int mode, GError **error);
/* Like rm -rf: follows no link, and stays on one file system. */
void remove_tree(const char *path);

/* In hex. */
char *sha256_of_bytes(const void *bytes, size_t size);
char *sha256_of_file(const char *path, GError **error);
