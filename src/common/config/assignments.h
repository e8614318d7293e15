/* KEY=value pairs that remember where they were written, and the files that hold them. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define ASSIGNMENT_HOLE "\x01"

typedef struct {
    char *key;
    char *value;     /* NULL if it could not be read; then see `problem` */
    char *literal;   /* the value with ASSIGNMENT_HOLE for each part that came from the environment */
    char *problem;   /* cause and remedy */
    char *origin;    /* for messages: "FILE:LINE" */
    char *directory; /* what a relative path starts from; NULL for the working directory */
} Assignment;

/* An empty array that owns its Assignments. */
GPtrArray *assignments_new(void);
Assignment *assignments_add(GPtrArray *assignments, const char *key, const char *value, const char *origin,
                            const char *directory);

/* A line that is no assignment yields one with a problem, so the caller chooses whose mistakes matter. */
GPtrArray *assignments_parse(const char *text, const char *path);

#define CONFIG_MAX_FILE_BYTES (256 << 10)

/* The text of a settings or arena file, with plain spaces and newlines, and no byte order mark. */
char *config_read_file(const char *path, GError **error);
/* Absolute. "~/" is the home directory; other relative paths start at `directory` (NULL: the working directory). */
char *config_resolve_path(const char *path, const char *directory);
