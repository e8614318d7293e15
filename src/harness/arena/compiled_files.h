/* Removes the files of a project that a resumed run compiles again: objects, archives and programs. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    bool is_in_use; /* another aafl works there, so nothing was touched */
    unsigned files;
    guint64 bytes;
} Cleaning;

/* A finding keeps the program that replays it, and the shared libraries which that may load. */
bool compiled_files_remove(const char *project_directory, bool pretends, Cleaning *result, GError **error);
