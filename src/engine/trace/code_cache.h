/* The cache of lifted instructions, checked against the process's memory once in each trace. */
#pragma once

#include "engine/trace/machine.h"

/* The instruction at the program counter; NULL if that address is not executable. */
Instruction *code_cache_fetch(Machine *machine);
void instruction_free(gpointer instruction);
