/* The backward slice of a branch: the instructions that compute its condition, as an LLM reads them. */
#pragma once

#include "engine/describe/recorded_trace.h"

typedef struct {
    unsigned blocks, instructions;
} SliceLimits;

/*
 * Chooses blocks from the nearest on, and disassembles them in the order of their addresses. Appends the Places of the
 * instructions that take part to `places`, the branch first.
 */
char *listing_of_slice(const RecordedTrace *recorded, const Modules *modules, SliceLimits limits, GArray *places);
