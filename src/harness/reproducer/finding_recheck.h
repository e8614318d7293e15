/* Replays an arena's findings against a build of the library, each with the harness that found it. */
#pragma once

#include "common/base/json_helpers.h"

/* The request has `run_directory`, `build_directory` and the `ids` of findings. One whose harness does not build any
 * more becomes unconfirmed. Returns the job's answer, which is empty. */
json_object *recheck_findings(json_object *request, GError **error);
