/* Tells whether an instruction that only the process can run works on input bytes, which is a blind spot. */
#pragma once

#include "engine/trace/machine.h"

/* Before the instruction runs: looks at the operands that it names. This works for x86. */
void native_operands_check(Machine *machine, const Instruction *instruction);
/* Afterwards, for the other architectures: looks at a register that it is about to replace. */
void native_operands_check_replaced(Machine *machine, unsigned offset);
