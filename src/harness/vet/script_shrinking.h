/* Shrinks a failing script by delta debugging. */
#pragma once

#include "harness/vet/failing_run.h"

/* The first leaves the fewest calls that fail alike, and the second also zeroes their arguments. */
void shrink_calls(Failure *failure);
void shrink_arguments(Failure *failure);
/* Whether the input asks for an allocation to fail. */
bool script_starves(GBytes *input);
