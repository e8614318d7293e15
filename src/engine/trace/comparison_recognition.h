/* A program's own functions that compare strings have any name, or none, but they can be told by what they return. */
#pragma once

#include "engine/trace/function_hooks.h"

/*
 * Call this at the start of a function. Returns the index of its second text if the first argument and that one are
 * pointers, and one of them leads to the input; else 0.
 */
unsigned second_text_argument(Machine *machine);

/* Runs the function on test strings. Returns whether it compares them, and how. The machine is left as it was. */
bool recognise_comparison(Machine *machine, uint64_t function, unsigned second_text, Comparison *comparison);
