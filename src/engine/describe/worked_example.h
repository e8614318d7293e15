/* A solve as a worked example, for a template. */
#pragma once

#include "engine/trace/trace.h"

/* SMT-LIB for the condition that the event met; where that is too long, for the last of the bytes that met it. */
char *example_of_event(const Trace *trace, unsigned index);
