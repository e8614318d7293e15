/* Runs an LLM's generator of inputs: a C program that calls emit(bytes, size) for each. */
#pragma once

#include <glib.h>

#define GENERATOR_MAX_SOURCE_BYTES (64 << 10)

/*
 * Compiles and runs it in the sandbox, and adds at most `most` GBytes to `inputs`. Returns NULL, or what went wrong in
 * words for its author; the inputs up to a crash are added all the same.
 */
char *generator_run(const char *source, GPtrArray *inputs, unsigned most);
