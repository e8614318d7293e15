/* The directories that a campaign would create, so that one which cannot begin leaves nothing behind. */
#pragma once

#include "campaign/setup/campaign_plan.h"

typedef struct Footprint Footprint;

/* Notes those that are missing now. */
Footprint *footprint_note(const Plan *plan);
/* Removes them again, but no fuzzer's directory that is in use or holds a crash. */
void footprint_remove(const Footprint *footprint);
void footprint_free(Footprint *footprint);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Footprint, footprint_free)
