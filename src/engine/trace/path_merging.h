/* State merging, as in veritesting. Decoding is often a branch: digit or letter, one bit of a CRC. Keeping such
 * branches in the path constraint forbids the answer, so the merger runs their other sides too and, where the paths
 * meet again, joins what they computed into if-then-else expressions. */
#pragma once

#include "engine/trace/machine.h"

/* No merged region contains `unmerged_branch`, which is the branch to be negated. */
Merger *merger_new(Place unmerged_branch);
void merger_free(Merger *merger);

/* Called after an input-dependent decision: whether it lies in a merged region, which it may itself begin. */
bool merger_covers(Machine *machine, const Instruction *instruction);
/* Called before each instruction: at the end of a region, puts the joined expressions in place. */
void merger_arrive(Machine *machine);
