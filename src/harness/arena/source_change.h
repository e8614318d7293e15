/* A resumed run may get a build of other source than its harnesses have seen. */
#pragma once

#include "harness/arena/arena_run.h"

/* Call it when a configuration's build has been loaded. `earlier` is the directory of the one before, or NULL. */
void run_adopt_build(Run *run, BuildConfig *config, const char *earlier);
