/* Hands one instruction that the interpreter lacks to the real process. */
#pragma once

#include "engine/trace/machine.h"

/* Writes the interpreter's state to the process, before that runs. */
void native_hand_over(Machine *machine);
/* Reads the state back afterwards. A register that kept its value keeps its expression. */
bool native_take_over(Machine *machine);

/* The instruction may be NULL if it could not be fetched. Returns false once the run has ended. */
bool native_step(Machine *machine, const Instruction *instruction);
/* Reads the memory map again, after this call or, if it is of no kind, after an address was missed. */
void native_note_new_layout(Machine *machine, const Syscall *call);
