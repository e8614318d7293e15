/* Chooses the directory of a run. */
#pragma once

#include "common/base/json_helpers.h"

/* The latest run of the spec's name and source if it `resumes`, else a new one. It stays locked for as long as this
 * process lives. Sets `run`, `run_directory` and `uuid` in the spec. */
bool place_run(json_object *spec, bool resumes, bool only_fuzzes, GError **error);
/* The directories of the other runs on the spec's source, whatever their names; the latest first. */
GPtrArray *earlier_runs(const json_object *spec);
