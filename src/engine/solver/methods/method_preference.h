/* The order in which the templates that match a branch would have the methods tried. */
#pragma once

#include "common/records/template.h"
#include "engine/trace/trace.h"

/* The matches among the templates of a job's request, best first. NULL if it has none. */
json_object *preference_for(const json_object *request, const Trace *trace, unsigned index);

/* 0 for the best match's method, and so on, passing over a model's; UINT_MAX for one that no match names. */
unsigned preference_rank(const json_object *matches, const char *method);
