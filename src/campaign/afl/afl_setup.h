/* How an instance was started, from its files and, while it runs, from /proc. */
#pragma once

#include <sys/types.h>

#include "campaign/afl/afl_arguments.h"

typedef struct {
    AflArguments *arguments; /* the target is empty if no file names it */
    char **env;              /* of afl-fuzz */
    char *directory;         /* its working directory */
    char *program;           /* afl-fuzz itself; NULL if it cannot be found */
} AflSetup;

/*
 * Parses the text of fuzzer_setup; NULL if the text is cut short. `env` has only AFL++'s own variables, `directory` is
 * NULL and `program` is as it was typed.
 */
AflSetup *afl_setup_parse(const char *text);
/* Parses the text of cmdline. Free with g_strfreev(). */
char **afl_cmdline_parse(const char *text);

/* What cannot be found out is taken to be as in this process. */
AflSetup *afl_setup_read(const char *instance);

/* From /proc: the words of a process's "cmdline" or "environ", and its working directory. NULL if they are hidden. */
char **process_words(pid_t pid, const char *file);
char *process_directory(pid_t pid);

/* Whether the instance was last started with -M. */
bool afl_was_started_as_main(const char *instance);

void afl_setup_free(AflSetup *setup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AflSetup, afl_setup_free)

/* The environment that an afl-fuzz with `env` gives its target. Free with g_strfreev(). */
char **afl_target_environment(char *const *env, const AflArguments *arguments);

/* Applies the KEY=value words of `changes` to `env`, which it takes. */
char **afl_environment_merge(char **env, char *const *changes);
