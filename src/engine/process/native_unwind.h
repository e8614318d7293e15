/* The stack of a native thread that is stopped under ptrace, by libdw and the modules' call frame information. */
#pragma once

#include "engine/process/process.h"

#define UNWIND_MAX_FRAMES 256

/* A GArray of addresses (uint64_t), the innermost first. Each caller's lies within its call instruction. */
GArray *native_unwind(const Process *process, pid_t thread);
