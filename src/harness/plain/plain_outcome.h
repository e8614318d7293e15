/* What follows a call of a plain harness: how its success is told, and how its product is released. */
#pragma once

#include "harness/plain/call_context.h"

/* The library's function that tells whether such a result is an error; or NULL. */
const Function *outcome_error_test(const Call *call);
/* Adds the tests for success that the call's result may need, the likeliest first. */
void outcome_add_tests(const Call *call);
/* Adds the ways to release call->product. `arg` gets it, or with NULL the result. `variable` holds its address, or is
 * the object itself if the call fills that. */
void outcome_add_releases(const Call *call, const Arg *arg, const char *variable);
/* The same for memory that holds no object. */
void outcome_add_frees(const Call *call, const Arg *arg, const char *variable);
/* Adds what follows from the call's taking objects over or adding references to them, after its tests and its loop.
 * False if the arena's contract states something that the call cannot keep to in this place. */
bool outcome_add_handovers(const Call *call);
