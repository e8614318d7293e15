/* A stripped static program has no names for libc's string functions, but they can be told by what they return. */
#pragma once

#include "engine/trace/machine.h"

#define PROBE_TEXT_BYTES 8

/* A call that is only interpreted, and then undone. */
typedef struct {
    uint64_t function;
    const char (*texts)[PROBE_TEXT_BYTES]; /* two; the first argument points to the first */
    unsigned second_text;                  /* the argument that points to the second; 0 for none */
    uint64_t *arguments;                   /* four; it gets the pointers */
    unsigned max_steps;
    bool is_users; /* it fails if the function only jumps into the runtime, as a stub does */
} ProbeCall;

/* Returns whether the function returned. */
bool probe_call(Machine *machine, const ProbeCall *call, uint64_t *result);

/* Runs the function on test strings, and returns the name of the libc function that behaves so, or NULL. The machine is
 * left as it was. */
const char *recognise_function(Machine *machine, uint64_t address);
