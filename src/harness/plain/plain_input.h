/* Hands the input of a plain harness to a call, in the form that the call takes. */
#pragma once

#include "harness/plain/call_context.h"

/* The expression for call->input_arg, or NULL. Its step gets what makes and removes a copy or a file. */
const char *input_argument(Call *call);
/* The size of the bytes. */
const char *input_size(PlainPlan *plan, const Bytes *bytes);
/* `expression`, which has the type `from`, as one of the type `to`. */
const char *input_cast(PlainPlan *plan, const char *expression, const char *from, const Type *to);
/* Declares a block on the heap, which is freed after the step, and returns its variable. */
const char *input_allocate(Call *call, const char *name, const char *size, bool is_zeroed);
/* Adds a statement to each way of cleaning up after the step. */
void input_add_cleanup(Call *call, const char *statement);
