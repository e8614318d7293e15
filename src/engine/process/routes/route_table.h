/* The routes by which the input reaches a target, asked in turn. */
#pragma once

#include "engine/process/routes/routes.h"

/* `fixed_path` is that of afl-fuzz -f, or NULL. The caller frees the plan's `argv`. */
InputPlan routes_plan(const char *program, char *const *argv, const char *fixed_path, const char *input_path);

Endpoint routes_find(const InputFile *input, pid_t thread, int descriptor);
/* For a descriptor of a file: the offset of the next byte; -1 if unknown. */
int64_t routes_position(pid_t thread, int descriptor);
