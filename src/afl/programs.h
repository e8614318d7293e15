/* AFL++'s own programs, and what they ask of a target. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The path of afl-fuzz or afl-showmap, from PATH or else AFL_PATH. A usage error if it is not installed. */
char *afl_find_program(const char *name, GError **error);

/* As afl_version_parse(). */
int afl_program_version(const char *afl_fuzz);

/* A usage error unless the file is an ELF program that AFL++'s compilers made. `role` names it in the message. */
bool afl_check_instrumented(const char *program, const char *role, GError **error);
