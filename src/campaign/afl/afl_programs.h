/* AFL++'s own programs, and what they ask of a target. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/*
 * The absolute path of one of AFL++'s programs, from env's AFL_PATH or else its PATH. Those may be relative to
 * `directory` (NULL: ours). A usage error if it is not installed.
 */
char *afl_find_program(const char *name, char *const *env, const char *directory, GError **error);
/*
 * Like afl_find_program(), but prefers the program beside `afl_fuzz`, which may be NULL. Another release may not
 * understand the target.
 */
char *afl_find_companion(const char *name, const char *afl_fuzz, char *const *env, GError **error);

/* Runs afl-fuzz, and returns its version as afl_version_parse() does. */
int afl_program_version(const char *afl_fuzz);

/* A usage error unless the file is an ELF program that AFL++'s compilers made. `role` names it in the message. */
bool afl_check_instrumented(const char *program, const char *role, GError **error);
