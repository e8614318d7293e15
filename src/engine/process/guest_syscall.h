/* The system calls of the target itself, which may be emulated, read from its registers. */
#pragma once

#include "engine/process/process.h"

/* The first reads a call's number and arguments from the state before it; the second its result from the state after.
 */
void guest_call_begin(const Process *process, const uint8_t *state, Syscall *call);
void guest_call_finish(const Arch *arch, const uint8_t *state, Syscall *call);
