/* Shrinks a failing script by delta debugging. */
#pragma once

#include "harness/vet/failing_run.h"

/* The first leaves the fewest calls that fail alike, and the second also zeroes their arguments. */
void shrink_calls(Failure *failure);
void shrink_arguments(Failure *failure);
GBytes *bytes_without(GBytes *bytes, size_t start, size_t end);
