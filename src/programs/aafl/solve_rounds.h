/* The work of `aafl solve`: concolic execution, alternating with an LLM for the blockers that it fails on, if one is
 * set. */
#pragma once

#include "common/job/job.h"

/* `request` is an `explore` job; `settings` is NULL without an LLM. Results go to `on_result`. `spend` sums up the
 * `calls` and `cost_usd` of the LLM. */
bool solving_run(json_object *request, const Settings *settings, JobResultFunc on_result, void *data, bool *interrupted,
                 json_object *spend, GError **error);
