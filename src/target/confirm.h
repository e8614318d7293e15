/* The last word on a solution belongs to the processor, not to the interpreter. */
#pragma once

#include "target/launch.h"

/* Whether the target, running natively on this input, goes from the branch to the destination. */
bool confirm_branch(Launcher *launcher, GBytes *input, Place branch, Place destination, double deadline);
/* Whether the target, run natively on the input, ends before the deadline. */
bool confirm_ends(Launcher *launcher, GBytes *input, double deadline);
