/* The code that computes a branch's condition, as a model reads it. */
#pragma once

#include "engine/describe/recorded_trace.h"

typedef struct {
    unsigned blocks, instructions;
} SliceLimits;

/* The backward slice, from the nearest block on, as disassembly in the order of addresses. Appends the Places of the
 * instructions that take part to `places`, the branch first. */
char *listing_of_slice(const RecordedTrace *recorded, const Modules *modules, SliceLimits limits, GArray *places);

/* The numbered lines around those places, from the files that debug information names; "" if there are none. */
char *listing_of_source(const Modules *modules, const GArray *places);

/* Rows of 16 bytes: all of a small input, else the first ones and those around the offsets. */
char *listing_of_input(GBytes *input, const GArray *offsets);
