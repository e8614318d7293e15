/*
 * Starting afl-fuzz on an existing instance without losing anything. Left to itself it wipes an instance that has no
 * fuzzer_stats, refuses one whose fuzzer_stats was cut short, and renames or deletes crashes/ and hangs/.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Whether the instance has a queue worth resuming, with "-i -". */
bool afl_can_resume(const char *instance);

/* Sets the usage error for an instance in which another afl-fuzz is at work, and returns false. */
bool afl_refuse_busy(const char *instance, GError **error);
/* Waits a few seconds for another afl-fuzz to leave the instance, and then fails with that error. */
bool afl_wait_until_free(const char *instance, GError **error);
/* Call it before afl-fuzz starts. It waits as above, and puts the crashes and hangs aside. */
bool afl_resume_prepare(const char *instance, GError **error);
/* Call it once afl-fuzz is fuzzing or has ended. It brings back the crashes and hangs that were put aside. */
void afl_resume_finish(const char *instance);
