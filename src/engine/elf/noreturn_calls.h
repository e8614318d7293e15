/* Tells the calls that never return, such as those of abort() or of a program's own die(). */
#pragma once

#include "engine/elf/elf_module.h"

/* Whether the function at this address, or the one that a stub there jumps to, is known never to return. */
bool function_never_returns(const Module *module, uint64_t address);
