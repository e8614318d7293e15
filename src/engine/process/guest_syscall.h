/* The system calls of an emulated program, read from its registers. */
#pragma once

#include "engine/process/process.h"

/* From the state at the call, and from the state after it. */
void guest_call_begin(const Process *process, const uint8_t *state, Syscall *call);
void guest_call_finish(const Arch *arch, const uint8_t *state, Syscall *call);
