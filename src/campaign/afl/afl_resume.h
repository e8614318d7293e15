/*
 * Starting afl-fuzz on an existing instance without losing anything. Left to itself it wipes an instance that has no
 * fuzzer_stats, refuses one whose fuzzer_stats was cut short, and renames or deletes crashes/ and hangs/.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Whether it has a queue worth resuming, with "-i -". */
bool afl_can_resume(const char *instance);

/* Sets the usage error for an instance in which another afl-fuzz is at work, and returns false. */
bool afl_refuse_busy(const char *instance, GError **error);
/* That error if another afl-fuzz stays at work there. */
bool afl_wait_until_free(const char *instance, GError **error);
/* Before afl-fuzz starts. It includes that wait. */
bool afl_resume_prepare(const char *instance, GError **error);
/* Once it is fuzzing or has ended: brings back the crashes and hangs that were put aside. */
void afl_resume_finish(const char *instance);
