/* Follows floating point that the interpreter cannot take over: the x87 is more precise than our floats, and qemu hides
 * MIPS's registers. Such an instruction is simulated on mirrors, our estimates of those registers, and then the process
 * runs it. The real results stand, and get the simulated expressions where the two values are close. */
#pragma once

#include "engine/trace/machine.h"

/* Like native_step(), for an instruction with HANDLING_MIRRORED. */
bool float_mirror_step(Machine *machine, Instruction *instruction);
/* Marks the content of every mirror as unknown. */
void float_mirror_forget(Machine *machine);
