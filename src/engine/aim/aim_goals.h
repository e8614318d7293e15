/* Finds the code that --address names in the modules that a target has loaded. */
#pragma once

#include "engine/blockers/user_address.h"

/* A function, a line or an address. It is reached when any of its places runs. */
typedef struct {
    char *name;
    char *source;   /* FILE:LINE as source_line() gives it, for a line; else NULL */
    GArray *places; /* of plain Places */
} Goal;

/*
 * An array that owns its Goals: one for the address, or one for each of a patch's `changed_lines` that has code. A
 * usage error if there is none. *may_come then says whether a library that is not loaded yet might have one.
 */
GPtrArray *aim_goals_find(const Address *address, const char *text, char *const *changed_lines, Modules *modules,
                          bool *may_come, GError **error);

/* Whether a demangled name is that of the function, which may leave out namespaces, templates and parameters. */
bool function_has_name(const char *demangled, const char *wanted);
