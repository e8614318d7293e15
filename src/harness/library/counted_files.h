/* Which of the files that are linked into a harness are the library, and so count in its coverage. */
#pragma once

#include "common/base/json_helpers.h"

/* Notes in the build the files of its public functions, and those of the archives that only its tools need. */
void counted_files_choose(json_object *build, json_object *api);
bool file_is_counted(const json_object *build, const char *path);
