/* Running afl-showmap on a directory of inputs, the way afl-fuzz runs them. */
#pragma once

#include "campaign/afl/afl_arguments.h"

#define AFL_SHOWMAP_MAX_BYTES (64 << 20) /* of one map */

typedef struct {
    const AflArguments *options; /* those of afl-fuzz */
    const char *afl_fuzz;        /* or NULL */
    char *const *env;            /* of afl-fuzz */
    const char *program;
    char *const *arguments;    /* after the program's name */
    const char *inputs, *maps; /* directories: each input gets a map of the same name */
    const char *current_input; /* a file that it may write */
} AflShowmapRun;

/* Each is freed with g_strfreev(). */
char **afl_showmap_command(const AflShowmapRun *run, GError **error);
char **afl_showmap_environment(const AflShowmapRun *run, char *const *target_env);

/* Adds the edges of one map to a set of GUINT_TO_POINTER() keys, and counts those that were new. */
unsigned afl_showmap_add_edges(const char *map, GHashTable *edges);
