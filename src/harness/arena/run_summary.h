/* What a run has achieved, as docs/formats.md describes it. */
#pragma once

#include "harness/arena/arena_run.h"

/* The content of report.json. */
json_object *summarise_run(const Run *run);
