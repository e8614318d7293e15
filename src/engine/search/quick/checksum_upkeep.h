/*
 * Keeps the checksums of a swept input right in its candidates, which would otherwise fail before they reach their
 * branch. It knows those that are stored as plain bytes.
 */
#pragma once

#include "engine/search/loop/concolic_engine.h"

typedef struct Upkeep Upkeep;

Upkeep *upkeep_new(Engine *engine);
void upkeep_free(Upkeep *upkeep);

/* Finds the checksums that the trace passes. Borrows it until the next call. */
void upkeep_begin(Upkeep *upkeep, const Trace *trace);

/* The candidate with its checksums computed anew from their expressions, but for that of the event at this index. */
GBytes *upkeep_refresh(const Upkeep *upkeep, GBytes *candidate, unsigned index);

/*
 * A candidate may change the size of a frame, so that it ends beyond the input, or its checksum lies elsewhere. This
 * gives it room to grow, and traces it to set the checksum. NULL if there is nothing to mend, or that has cost too much
 * in vain.
 */
GBytes *upkeep_complete_frame(Upkeep *upkeep, GBytes *candidate, unsigned index, Place destination);
/* Says that such an input has reached new code. */
void upkeep_credit(Upkeep *upkeep);
