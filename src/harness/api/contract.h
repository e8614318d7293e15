/* The arena's `contract`: what the maintainer states, in the form that common/config/contract_keys.h gives. */
#pragma once

#include "harness/api/api.h"

/*
 * Adds it to the facts of functions, arguments and fields, as `forbidden`, `ownership`, `least` and `most`, and
 * `constructs` or `destroys`. A name that the library does not have sets the Api's contract_error.
 */
void contract_apply(Api *api, json_object *contract);
/* The name by which a contract knows the argument. */
char *contract_arg_name(const Function *function, const Arg *arg);
