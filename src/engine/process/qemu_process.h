/* What process.h offers, for a target under qemu-user. Its gdb stub stops and steps the target and has the registers.
 * The emulator itself is under ptrace, which shows when the input is first read, and its memory is read directly. */
#pragma once

#include "engine/process/process.h"

void emulation_free(Emulation *emulation);

bool emulated_run_to_input(Process *process, Syscall *call);
bool emulated_step(Process *process);
bool emulated_syscall(Process *process, Syscall *call);
bool emulated_run_to_trap(Process *process, bool *trapped);
bool emulated_set_breakpoint(Process *process, uint64_t address);

/* Without `all`, the vector and floating-point registers may be out of date, which is quicker. */
bool emulated_read_registers(Process *process, uint8_t *state, bool all);
bool emulated_write_registers(Process *process, const uint8_t *state);
