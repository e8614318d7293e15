/* What a run has learnt about the library's interface, and what that costs, for its report. */
#pragma once

#include "harness/arena/arena_run.h"

/* In the form of the arena's key `contract`, with what that states. */
json_object *summarise_contract(const Run *run, const BuildConfig *config);
/* [{function, restriction, calls, reason, branches, tries, in_bundle}], the costliest first. */
json_object *summarise_restrictions(const Run *run, const BuildConfig *config);
