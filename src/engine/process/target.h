/* How to start the user's program. */
#pragma once

#include "common/base/corpus.h"
#include "common/base/json_helpers.h"

typedef struct {
    char *program;    /* absolute path */
    char **argv;      /* "@@" stands for the input file; without one, the input is stdin */
    char **env;       /* the whole environment, already free of aafl's secrets */
    char *directory;  /* working directory */
    char *input_file; /* afl-fuzz -f: the fixed path that the target reads; else NULL */
    char *extension;  /* afl-fuzz -e: what ends the name of any other input file, after a dot; else NULL */
} Target;

/* Finds argv[0] from the directory or env's PATH. A usage error if it cannot be run. */
Target *target_new(char *const *argv, char *const *env, const char *directory, const char *input_file, GError **error);
void target_free(Target *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Target, target_free)

json_object *target_to_json(const Target *target);
Target *target_from_json(const json_object *object, GError **error);
