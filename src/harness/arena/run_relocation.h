/* A run's records hold absolute paths, and its workspace may be moved, copied or checked out elsewhere. */
#pragma once

#include "common/base/json_helpers.h"

/* Makes the paths in what the database has of a run lead into this project's directory. False if they did already. */
bool relocate_run(json_object *stored, const char *project_directory);
