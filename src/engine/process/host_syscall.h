/* The system calls of a thread under ptrace, which may be the target's or its emulator's. */
#pragma once

#include "engine/arch/arch.h"

enum call_kind host_call_kind(long number);
/* Which argument is a path; after a directory descriptor it is 1. -1 for a call that takes none. */
int host_path_argument(long number);

/* At the entry to a call, and at its exit. */
bool host_set_argument(pid_t thread, unsigned index, uint64_t bits);
void host_restore_argument(pid_t thread, unsigned index, uint64_t bits);
/* At the exit. The kernel will not take the result as a reason to start the call again. */
void host_set_result(pid_t thread, int64_t result);
