/* A stripped static program has no names for libc's string functions, but they can be told by what they return. */
#pragma once

#include "engine/trace/machine.h"

/* The name of the function at the address; NULL if it is none that we can tell. The machine is left as it was. */
const char *recognise_function(Machine *machine, uint64_t address);
