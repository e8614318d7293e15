/* The arguments of a plain harness that are neither its input nor objects. */
#pragma once

#include "harness/plain/plain_plan.h"

/* Its square, in pixels of any depth, fits the buffer that outputs share. */
#define PLAIN_IMAGE_SIDE "64"

/* Each returns an expression, or NULL if there is no sound one. `step` gets the statements that it needs. */

/* A number, flags, a constant of an enumeration, or a truth value. */
const char *value_of_scalar(PlainPlan *plan, Step *step, const Function *function, const Arg *arg);
/* One of the texts that the library's own code passes. */
const char *value_of_text(PlainPlan *plan, Step *step, const Function *function, const Arg *arg);
const char *value_of_struct(PlainPlan *plan, Step *step, const Function *function, const Arg *arg);
/* A function that does nothing. */
const char *value_of_callback(PlainPlan *plan, Step *step, const Arg *arg);
/* A function that hands out the bytes at `data`. */
const char *value_of_read_callback(PlainPlan *plan, Step *step, const Arg *arg, const char *data, const char *size);
/* Whether the library's own code shows that NULL will do. */
bool value_may_be_null(const PlainPlan *plan, const Function *function, const Arg *arg);
