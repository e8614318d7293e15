/* A bundle's corpus holds only inputs that pass with its harness. The others are held back, for the next run. */
#pragma once

#include "common/base/result_folder.h"
#include "harness/arena/arena_run.h"

bool bundle_has_harness(const Run *run, const Harness *harness);
/* A harness goes on after undefined behaviour, unless there is such a finding for it to show again. */
bool bundle_halts(const Run *run);
/* Runs the inputs that no job has checked yet, such as those of a time slice that was cut off. A signal to stop
 * cuts this short. */
void bundle_check_corpora(Run *run);
bool bundle_add_corpus(const Run *run, const Harness *harness, const ResultFolder *results, GError **error);
