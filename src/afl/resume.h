/*
 * Starting afl-fuzz on an existing instance without losing anything. Left to itself it wipes an instance that has no
 * fuzzer_stats, refuses one whose fuzzer_stats was cut short, and renames or deletes crashes/ and hangs/.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Whether it has a queue worth resuming, with "-i -". */
bool afl_can_resume(const char *instance);

/* Before afl-fuzz starts. A usage error if another one is at work there. */
bool afl_resume_prepare(const char *instance, GError **error);
/* Once it is fuzzing or has ended: brings back the crashes and hangs that were put aside. */
void afl_resume_finish(const char *instance);
