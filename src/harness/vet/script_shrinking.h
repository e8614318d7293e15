/* Shrinks a failing script by delta debugging. */
#pragma once

#include "harness/vet/failing_run.h"

/* To the fewest calls that fail alike, and then to their plainest arguments. */
void shrink_calls(Failure *failure);
void shrink_arguments(Failure *failure);
GBytes *bytes_without(GBytes *bytes, size_t start, size_t end);
