/* The work of `aafl solve`: the free methods and, where those fail and there is one, a model, by turns. */
#pragma once

#include "common/job/job.h"

/* `request` is an `explore` job; `settings` is NULL without a model. Results go to `on_result`. `spend` sums up the
 * `calls` and `cost_usd` of the model. */
bool solving_run(json_object *request, const Settings *settings, JobResultFunc on_result, void *data, bool *interrupted,
                 json_object *spend, GError **error);
