/* Concolic execution of one instruction: computes its concrete results, and expressions for those that depend on the
 * input. */
#pragma once

#include "engine/trace/machine.h"

/* Returns false, with the registers as they were, if the process must run the instruction itself. */
bool execute_instruction(Machine *machine, Instruction *instruction);
/* The same without function hooks, and whatever the instruction's handling. */
bool execute_micros(Machine *machine, Instruction *instruction);
