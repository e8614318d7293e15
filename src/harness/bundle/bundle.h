/* The harnesses that were kept, with all that it takes to build and run them without aafl. */
#pragma once

#include "common/base/result_folder.h"
#include "harness/arena/arena_run.h"

/* A usage error if the bundle or the report would take the place of something that aafl did not write. */
bool bundle_check_place(const char *out, GError **error);
/* Brings the folder `bundle` up to date. Earlier findings and corpora, and files that the user added, stay in it. */
bool bundle_write(const Run *run, ResultFolder *results, GError **error);
