/*
 * Decoding is often a branch: digit or letter, one bit of a CRC. Keeping such branches as they were forbids the
 * answer, so the merger tries their other sides too and, where the paths meet again, joins what they computed.
 */
#pragma once

#include "engine/trace/machine.h"

/* No merged region contains the barrier. */
Merger *merger_new(Place barrier);
void merger_free(Merger *merger);

/* Called after an input-dependent decision: whether it lies in a merged region, which it may itself begin. */
bool merger_covers(Machine *machine, const Instruction *instruction);
/* Called before each instruction: at the end of a region, puts the joined expressions in place. */
void merger_arrive(Machine *machine);
