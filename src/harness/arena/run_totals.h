/* Line and region coverage, which llvm-cov works out once, when a run ends. */
#pragma once

#include "harness/arena/arena_run.h"

/* Sets each configuration's `totals`, for the admitted harnesses apart from the library's own. */
void run_measure_totals(Run *run);
