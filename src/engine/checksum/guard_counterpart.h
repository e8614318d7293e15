/* Finds a guard again in another build of the same program, such as the one for CmpLog. */
#pragma once

#include "engine/trace/trace.h"

/* Both traces are of one input that passes the guard. Adds the other build's branches to `bypassed`, and counts them.
 */
unsigned counterparts_add(const Trace *trace, Place guard, const Trace *other, GHashTable *bypassed);
