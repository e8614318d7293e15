/* Records the path that the run took: its calls, the sides of its branches, and the decisions that depended on the
 * input. */
#pragma once

#include "engine/trace/machine.h"

/* Call this after an instruction that branched, called or returned, or whose successor depended on the input. */
void record_control_flow(Machine *machine, Instruction *instruction);
/* Leaves the calls that have returned, going by the stack pointer. */
void record_returns(Machine *machine);
/* At the end of a trace, lists the instructions that ran. */
void record_visits(Machine *machine);
