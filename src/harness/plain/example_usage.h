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
/* The share of their calls that pass NULL. */
double usage_null_share(const Api *api, const Function *function, const Arg *arg);
/* The function that gives the size of that buffer, or the bound of that index; or NULL. */
const Function *usage_measure(const Api *api, const Function *function, const Arg *arg);
/* The Functions that they nearly always call before it. */
GPtrArray *usage_predecessors(const Api *api, const Function *function);
/* Into the order in which they mostly call them. */
void usage_sort(const Api *api, GPtrArray *functions);
