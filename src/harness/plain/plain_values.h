/* The arguments of a plain harness that are neither its input nor objects. */
#pragma once

#include "harness/plain/plain_plan.h"

/* Its square, in pixels of any depth, fits the buffer that outputs share. */
#define PLAIN_IMAGE_SIDE "64"

/* Each returns an expression, or NULL if there is no sound one. `step` gets the statements that it needs. */

/* A number, flags, a constant of an enumeration, or a truth value. */
const char *value_of_scalar(PlainPlan *plan, Step *step, const Function *function, const Arg *arg);
/* Whether the input could choose a number in place of the one that value_of_scalar() has guessed. */
bool value_may_be_free(const Arg *arg);
/* Such a number: one of a few, or of many. Without options it is the same as the guess. */
const char *value_free(PlainPlan *plan, const Arg *arg, bool is_small);
/* One of the constants that the library's own code assigns to this field, or a mix of the flags that they consist of.
 */
const char *value_of_field(PlainPlan *plan, Step *step, json_object *field, const GPtrArray *shown);
/* The constant that the library's own code passes to have checksums ignored; or NULL. */
const char *value_ignoring_checksums(const PlainPlan *plan, const Function *function, const Arg *arg);
/* One of the texts that the library's own code passes. */
const char *value_of_text(PlainPlan *plan, Step *step, const Function *function, const Arg *arg);
const char *value_of_struct(PlainPlan *plan, Step *step, const Function *function, const Arg *arg);
/* A function that does nothing. */
const char *value_of_callback(PlainPlan *plan, Step *step, const Arg *arg);
/* A function that hands out the bytes at `data`. */
const char *value_of_read_callback(PlainPlan *plan, Step *step, const Arg *arg, const char *data, const char *size);
/* Whether the library's own code shows that NULL will do. */
bool value_may_be_null(const PlainPlan *plan, const Function *function, const Arg *arg);
