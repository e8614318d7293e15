/* What follows a call of a plain harness: how its success is told, and how its product is released. */
#pragma once

#include "harness/plain/call_context.h"

/* Adds the tests for success that the call's result may need, the likeliest first. */
void outcome_add_tests(const Call *call);
/* Adds the ways to release call->product. `variable` holds its address, or is the object itself if `is_in_place`. */
void outcome_add_releases(const Call *call, const char *variable, bool is_in_place);
/* The same for memory that holds no object. */
void outcome_add_frees(const Call *call, const char *variable, const Type *type);
