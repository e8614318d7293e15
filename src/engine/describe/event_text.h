/* Events of a trace in words, for an LLM or a person. */
#pragma once

#include "engine/blockers/branch_side.h"

/* "parse at parser.c:12". */
char *place_text(const Modules *modules, Place place);

/* What must hold for the event to go to the destination, and the values that its equations had in this run. */
char *condition_text(const Trace *trace, unsigned index, Place destination);

/* Why a candidate's run did not take the side at the original's event. */
char *miss_text(const Modules *modules, const Trace *original, unsigned index, const Side *side,
                const Trace *candidate);
