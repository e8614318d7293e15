/* The system calls of a thread under ptrace, which may be the target's or its emulator's. */
#pragma once

#include "engine/arch/arch.h"

enum call_kind host_call_kind(long number);
/* The index of the argument that is a path, which is 1 after a directory descriptor; -1 if the call takes no path. */
int host_path_argument(long number);

/* The first changes an argument at the entry to a call; the second restores it at the exit. */
bool host_set_argument(pid_t thread, unsigned index, uint64_t bits);
void host_restore_argument(pid_t thread, unsigned index, uint64_t bits);
/* Changes the result at the exit of a call. The kernel will not take it as a reason to restart the call. */
void host_set_result(pid_t thread, int64_t result);
