/* Finds the addresses of the hooked functions: by symbol, or by behaviour where a program has no symbols. */
#pragma once

#include "engine/trace/machine.h"

/* Fills Machine.hooks for the modules that are loaded now. */
void hooks_resolve(Machine *machine);
/* Call this at the start of a function that was just called. It may compare strings or, in a stripped static program,
 * be one of libc's. */
void hooks_test_callee(Machine *machine);
