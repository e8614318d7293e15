/* Names the functions that a module calls by way of the loader. Each name is borrowed, and NULL for any other address.
 */
#pragma once

#include "engine/elf/elf_module.h"

/* The function whose address the loader stores here. */
const char *import_in_slot(const Module *module, uint64_t address);
/* The function that a stub of x86-64's PLT jumps to. */
const char *import_of_stub(const Module *module, uint64_t address);
