/*
 * What an LLM may read of a library: the sources and headers of its build, less what the arena excludes and
 * what is private (private_files.h). A name that
 * an LLM gives is only ever compared with this list, and never opened.
 */
#pragma once

#include "harness/api/api.h"

#define READABLE_MOST_LINES 150
#define READABLE_MOST_LINE_BYTES 240

typedef struct {
    json_object *build;
    Api *api;
    GPtrArray *files; /* paths: the public headers, the other headers, then the sources */
    guint public_count;
} ReadableFiles;

ReadableFiles *readable_files_open(const char *build_directory, GError **error);
/* Takes the build and the interface. */
ReadableFiles *readable_files_new(json_object *build, Api *api);
void readable_files_free(ReadableFiles *readable);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReadableFiles, readable_files_free)

/* With plain line ends. NULL for a file that is not in the list. */
char *readable_read(const ReadableFiles *readable, const char *path);
/* Appends the file's name and those lines with their numbers, up to READABLE_MOST_LINES. False if there is none. */
bool readable_append_lines(const ReadableFiles *readable, const char *path, int64_t first, int64_t last, GString *out);
/* The same for the body of a node of the call graph. */
bool readable_append_node(const ReadableFiles *readable, const json_object *node, int most_lines, GString *out);

/* Appends whole lines of the text, and says so if that leaves some out. */
void append_clipped(GString *out, const char *text, size_t most_bytes);
