/* The routes by which the input reaches a target, asked in turn. */
#pragma once

#include "engine/process/routes/routes.h"

/* `fixed_path` is that of afl-fuzz -f, or NULL. The caller frees the plan's `argv`. */
InputPlan routes_plan(const char *program, char *const *argv, const char *fixed_path, const char *input_path);

/* The route by which the descriptor delivers input; NULL if it delivers none. */
const InputRoute *routes_find(const InputFile *input, pid_t thread, int descriptor);

/* Whether a struct stat with this inode and size states the input's length. */
bool routes_state_length(const InputFile *input, uint64_t inode, uint64_t size);
