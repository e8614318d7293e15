/* What the library's own tools, examples and tests show of a function; harness/reader/call_sites.h has the facts. */
#pragma once

#include "harness/api/api.h"

int usage_count(const Api *api, const Function *function);
/* How many of their functions call both. */
int usage_together(const Api *api, const Function *first, const Function *second);
/* Whether they mostly call it again and again on one object. */
bool usage_repeats(const Api *api, const Function *function);
/* How they mostly tell that it has succeeded, such as "> 0"; or NULL. */
const char *usage_success(const Api *api, const Function *function);
/* The constant expressions that they pass, the commonest first. */
GPtrArray *usage_values(const Api *api, const Function *function, const Arg *arg);
/* The same, but where they pass none, those for the same argument of a function with nearly the same name. */
GPtrArray *usage_values_or_alike(const Api *api, const Function *function, const Arg *arg);
/* The share of their calls that pass NULL. */
double usage_null_share(const Api *api, const Function *function, const Arg *arg);
/* The function that gives the size of that buffer, or the bound of that index; or NULL. */
const Function *usage_measure(const Api *api, const Function *function, const Arg *arg);
/* The call by which they mostly get that argument from the others, in the form of call_sites.h; or NULL. Where they
 * show none for this function, one that starts with the same arguments will do. */
const char *usage_computation(const Api *api, const Function *function, const Arg *arg);
/* The macro that gives the size of that buffer, in the same form; or NULL. */
const char *usage_size_macro(const Api *api, const Function *function, const Arg *arg);
/* The constants that they assign to a field of that argument before the call, the commonest first. */
GPtrArray *usage_field_values(const Api *api, const Function *function, const Arg *arg, const char *field);
/* The Functions that they nearly always call before it. */
GPtrArray *usage_predecessors(const Api *api, const Function *function);
/* Into the order in which they mostly call them. */
void usage_sort(const Api *api, GPtrArray *functions);
