/* Sizes, counts and other numbers that a plain harness asks its objects for. */
#pragma once

#include "harness/plain/call_context.h"

/* The words of an argument that is an index. */
#define INDEXES "i n idx ind* pos position row strip tile page frame item number no"

/* A call of a function that takes only an object which this call takes too; or NULL. */
const char *measure_by(const Call *call, const Function *measure);
/* How many items there are for an index to choose among; or NULL. */
const char *measure_count(const Call *call, const Arg *arg);
/* Fills in a call from the library's own code with the objects of this one; NULL if it needs anything else. */
const char *measure_as_shown(const Call *call, const char *pattern);
/* The number as the library's own code gets it from an object; or NULL. */
const char *measure_argument(Call *call, const Arg *arg);
