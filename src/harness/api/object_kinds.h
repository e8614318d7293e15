/* Which types are objects with a life cycle, and which functions begin and end it. */
#pragma once

#include "harness/api/api.h"

#define MOST_RELEASERS 5

/* The argument that the function would free if it were a destructor; or NULL. */
const Arg *function_freed_arg(const Function *function);
void find_kinds(Api *api);
Kind *kind_for(const Api *api, const Function *function, const Type *type);
void find_constructors(Api *api);
/* For a kind that no function makes from data: the constructor that gets one from an object which is so made. */
const Function *kind_accessor(const Kind *kind);
/* False if the arena's contract names other destructors for the kind. */
bool kind_may_end_with(const Kind *kind, const Function *function);
/* What the arena's contract says of constructors. */
bool function_is_stated_constructor(const Function *function);
bool kind_has_stated_constructor(const Api *api, const Kind *kind);
