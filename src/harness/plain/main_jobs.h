/* Which jobs of a library get a plain harness: parsing, decoding, encoding and the like. */
#pragma once

#include "harness/api/api.h"

/* [{target_id, why}]: for each job the function that gets the input, the largest job first. Those in `known`, which
 * are Functions, have a harness already and are not listed. */
json_object *main_jobs_choose(const Api *api, const GPtrArray *known);
