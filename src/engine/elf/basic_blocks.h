/* Finds the addresses at which breakpoints tell what a run has covered. */
#pragma once

#include "engine/elf/elf_module.h"

/* A sorted GArray of uint64_t: where a basic block, a statement or an inlined function begins, outside the runtime. */
GArray *basic_block_starts(Module *module);
