/* Inputs like a solution, for a fuzzer that cannot vary it without failing the check again. */
#pragma once

#include "engine/trace/trace.h"

/*
 * A GPtrArray of GBytes with a changed byte of the check, with boundary values, and of other lengths. The trace takes
 * the branch at the event; a variant may have to be repaired before it does.
 */
GPtrArray *variants_of(const Trace *trace, unsigned index);
