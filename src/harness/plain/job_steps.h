/* Finds the calls that may belong to a main job, in the order that the library's own code shows. */
#pragma once

#include "harness/plain/plain_plan.h"

/* The plan for the job in which `reader` gets the input; NULL if the calls that it needs cannot be written. `headers`
 * must outlive it. With `only_core`, it has just those calls. */
PlainPlan *job_plan(const Api *api, json_object *headers, const Function *reader, bool only_core);
