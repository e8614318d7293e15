/* Measures how much code lies behind a place, by following direct jumps and calls. */
#pragma once

#include "engine/blockers/branch_side.h"

/* It remembers the instructions that it has decoded. */
typedef struct Reach Reach;
Reach *reach_new(const Modules *modules);
void reach_free(Reach *reach);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reach, reach_free)

/* The instructions, up to `most`, that can be reached from the starts without meeting one of the Places in `covered`.
 */
unsigned reach_count(Reach *reach, const Place *starts, unsigned count, GHashTable *covered, unsigned most);
/* Their Places, the nearest first. */
GArray *reach_list(Reach *reach, const Place *starts, unsigned count, GHashTable *covered, unsigned most);
/* Whether the instruction is a conditional move or set, behind which lies no code of its own. */
bool reach_is_select(Reach *reach, Place place);
