/* The harnesses that were kept, with all that it takes to build and run them without aafl. */
#pragma once

#include "harness/arena/arena_run.h"

bool bundle_check_place(const char *out, GError **error);
bool bundle_write(const Run *run, const char *out, GError **error);
