/* A stripped static program has no names for libc's string functions, but they can be told by what they return. */
#pragma once

#include "engine/trace/machine.h"

/* Runs the function on test strings, and returns the name of the libc function that behaves so, or NULL. The machine is
 * left as it was. */
const char *recognise_function(Machine *machine, uint64_t address);
