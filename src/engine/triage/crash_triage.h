/* Judges failed runs by replaying them on the real program, and files each in a folder of findings. */
#pragma once

#include "engine/checksum/checksum_repair.h"
#include "engine/triage/crash_replay.h"
#include "findings/finding_folder.h"

typedef struct {
    Engine *engine;
    FindingFolder *folder;
    CrashReplayer replayer;
    double hang_seconds; /* after which a run hangs */
    GHashTable *guards;  /* the campaign's, as tracer_bypass() takes them */
    /* Sees each finding that is new, newly confirmed, or back after it was fixed. */
    void (*on_news)(const Finding *finding);
} Triage;

/*
 * *finding is where the run was counted. It is NULL if nobody saw the input fail: a seed that passes, or a run that was
 * only suspected of hanging. `written` is when a fuzzer saved the input, in seconds since the epoch; else 0.
 */
bool triage_run(Triage *triage, const FailedRun *run, double written, Finding **finding, GError **error);
/* Files an input whose report is at hand, as confirmed. */
Finding *triage_confirm(Triage *triage, const FailedRun *run, const FaultReport *report, GError **error);
/* Finds out whether it still crashes the current build. */
bool triage_replay_finding(Triage *triage, const Finding *finding, GError **error);

/* As repair_until(), but its runs are not reported. */
Repair *triage_repair(const Triage *triage, GHashTable *guards, GBytes *input, double seconds);
/* How long a run may take that is expected to crash; a sanitizer needs time for its report. */
double triage_crash_seconds(const Triage *triage);
