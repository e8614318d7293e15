/* Gives expressions to the input's bytes and length as system calls move them. */
#pragma once

#include "engine/trace/machine.h"

/* For the call at which the present thread stands. Its memory must have been written back. */
void symbolic_input_begin_syscall(Machine *machine);
/* For a call of the present thread that has ended, whether or not it was seen to begin. */
void symbolic_input_note_syscall(Machine *machine, const Syscall *call);
