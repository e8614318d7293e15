/* Tags a blocker by the structure of its condition and of the run that led to it. */
#pragma once

#include "common/records/blocker_tags.h"
#include "engine/trace/trace.h"

/* The tags of the event at this index are never empty; the work is bounded, whatever the size of the trace. */
Tags condition_tags_at(const Trace *trace, unsigned index);
