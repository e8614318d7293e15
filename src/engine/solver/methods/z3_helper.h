/*
 * The processes that run Z3. A small one holds an unused context, and forks the one that answers queries. The kernel
 * ends that one when a query passes its limit of time or memory, and another takes its place.
 */
#pragma once

#include <limits.h>

#include "engine/solver/methods/methods.h"

#define SOLVER_Z3_MAX_MEMORY_BYTES (UINT64_C(1) << 30)

/* A PackedFormula follows it. The reply is a byte with the verdict and then, if an answer was found, the free bytes. */
typedef struct {
    uint64_t formula_bytes;
    double seconds;
    enum encoding encoding;
    uint32_t keeps_script;
    char directory[PATH_MAX]; /* may be empty */
} Z3Request;

/* Call it in a new child. It serves the socket until the other end is closed. */
G_NORETURN void z3_helper_serve(int socket);
