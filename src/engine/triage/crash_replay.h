/* Runs an input on the real program, and gives the sanitizer's report or a backtrace. */
#pragma once

#include "engine/process/fault_capture.h"
#include "engine/triage/symboliser.h"
#include "findings/fault_report.h"

/* Set the first two, and zero the rest. */
typedef struct {
    Launcher *launcher;
    uint64_t memory_bytes; /* as in CaptureOptions */
    Symboliser *symboliser;
    char *build;    /* after the first run: changes when the program, a script of it or one of its libraries does */
    double built;   /* likewise: when the newest of those was written, in seconds since the epoch */
    int signal;     /* of the last run's crash */
    double seconds; /* that the last run took */
} CrashReplayer;

void crash_replayer_clear(CrashReplayer *replayer);

/*
 * Sets *report, or leaves it NULL if the run passes within that time. False if the target cannot be started. `bypassed`
 * is as in CaptureOptions.
 */
bool crash_replay(CrashReplayer *replayer, GBytes *input, double seconds, GHashTable *bypassed, FaultReport **report,
                  GError **error);
/* A cheaper first try for an input that is likely to crash. NULL proves nothing. */
FaultReport *crash_replay_quickly(CrashReplayer *replayer, GBytes *input, double seconds);
/* A run without ptrace, and so with random addresses and with LeakSanitizer, but with no backtrace of our own. A run
 * that does not end, or cannot be made in this way, passes. */
FaultReport *crash_replay_untraced(CrashReplayer *replayer, GBytes *input, double seconds);
