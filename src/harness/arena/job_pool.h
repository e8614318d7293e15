/* Shares the cores among builds, validation, fuzzing and the stall breaker, and decides when the run is over. */
#pragma once

#include "harness/arena/arena_run.h"

/* Works until a budget ends, or a signal stops the run. */
bool pool_work(Run *run, GError **error);
