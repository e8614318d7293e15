/* A run's findings are in its folder of findings, where its jobs put them. The run and the database have copies. */
#pragma once

#include "harness/arena/arena_run.h"

/* Each of these sets the run's `unsaved` if the folder cannot be written. */

/* Writes into the folder what release 0.1.0 kept only in the database, and reads the folder. */
void run_findings_open(Run *run);
/* Brings the copies up to date. For a run that is only shown, `stores` is false. */
void run_findings_read(Run *run, bool stores);
/* Takes a line of a job's output, which may tell of a finding, or of one that could not be saved. */
void run_findings_take(Run *run, const char *kind, json_object *value);
/* Stores the judge's answer, and makes a finding that it rejects unconfirmed. */
void run_findings_review(Run *run, const ArenaFinding *finding, const json_object *answer);
/* At the end of a run, keeps the failed runs that no job got to as unconfirmed. */
void run_findings_close(Run *run);

/* From now on, findings are announced, and so are those that an earlier daemon did not get to. */
void run_announce(Run *run, const Settings *settings);
/* Counts those that are confirmed and not fixed. */
size_t run_count_findings(const Run *run);
/* The ids of the confirmed ones of this configuration that were last run with another build of it. */
json_object *run_findings_to_replay(const Run *run, const BuildConfig *config);
