/* Names and source lines for addresses, from the module's own symbols and debug information. */
#pragma once

#include "target/module.h"

/* The innermost function, inlined or not, demangled; NULL if unknown. */
char *source_function(Module *module, uint64_t address);
/* "FILE:LINE"; NULL if unknown. */
char *source_line(Module *module, uint64_t address);
