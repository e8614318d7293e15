/* Writes one call of a plain harness into its step. */
#pragma once

#include "harness/plain/call_context.h"

/* Adds the call to its step, with the tests and releases that may go with it. False if an argument has no value. */
bool call_write(Call *call);
/* Only the expression, for a further variant of the step; or NULL. */
const char *call_expression(Call *call);
