/* Which types are objects with a life cycle, and which functions begin and end it. */
#pragma once

#include "harness/api/api.h"

/* The argument that the function would free if it were a destructor; or NULL. */
const Arg *function_freed_arg(const Function *function);
void find_kinds(Api *api);
Kind *kind_for(const Api *api, const Function *function, const Type *type);
void find_constructors(Api *api);
