/* Makes the input's bytes and length symbolic where a system call delivers them. */
#pragma once

#include "engine/trace/machine.h"

/* Labels what a finished system call delivered. `count` is the size that a read asked for, with its expression. */
void symbolic_input_note_syscall(Machine *machine, const Syscall *call, Value count);
