/* Hands one instruction to the real process: a system call, or whatever the interpreter lacks. */
#pragma once

#include "engine/trace/machine.h"

/* Writes the interpreter's state to the process, before that runs. */
void native_hand_over(Machine *machine);
/* Reads the state back afterwards. A register that kept its value keeps its expression. */
bool native_take_over(Machine *machine);

/* The instruction may be NULL if it could not be fetched. Returns false once the run has ended. */
bool native_step(Machine *machine, const Instruction *instruction);
/* Exchanges stores with the threads that run natively meanwhile. */
void native_sync_threads(Machine *machine);
