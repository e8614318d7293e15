/* What a harness's corpus covers. A time slice adds few inputs to many, so only those are run. */
#pragma once

#include "harness/vet/harness_job.h"

/* What coverage_read() gives for the whole corpus. The harness's directory gets the profile. */
json_object *corpus_profile_update(const HarnessJob *job, GError **error);
