/* Gives a job on a solver's host the file system that its target has on the campaign's. */
#pragma once

#include "common/base/json_helpers.h"

/*
 * Does nothing unless the job's target has a `stage`. Afterwards this process and its children see the manifest's
 * files, the job's own directories and nothing else of the host, and have no network.
 */
bool staged_files_enter(const json_object *request, GError **error);
