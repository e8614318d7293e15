/* What waits for a `triage` job, in a folder of findings and in the output directory that it belongs to. */
#pragma once

#include "common/job/job.h"
#include "engine/process/target.h"

typedef struct TriageBacklog TriageBacklog;

/* Takes `record`, from triage_target.h, and borrows the target. `output` is AFL++'s directory, or NULL. */
TriageBacklog *triage_backlog_new(const char *folder, const char *output, const Target *target, json_object *record);
void triage_backlog_free(TriageBacklog *backlog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TriageBacklog, triage_backlog_free)

/* Seeds are run last, and only once for an output directory. */
void triage_backlog_add_seeds(TriageBacklog *backlog, char *const *paths);
/* Has the finding with that id replayed, or with NULL all of them. */
void triage_backlog_add_replay(TriageBacklog *backlog, const char *id);

/* Looks for new files, and returns whether there is work. The crashes of patched binaries are first the repair queue's,
 * and count only with `takes_patched`. */
bool triage_backlog_refresh(TriageBacklog *backlog, bool takes_patched);
/* How many of the fuzzers' crashes wait. */
unsigned triage_backlog_count_crashes(const TriageBacklog *backlog);
/* A job that begins nothing new after that time. */
json_object *triage_backlog_request(const TriageBacklog *backlog, double seconds);
/* `done` is NULL if the job failed. */
void triage_backlog_take(TriageBacklog *backlog, const json_object *request, const json_object *done);

/* Runs jobs until no work is left, the time is up (INFINITY for no limit), or a signal comes. */
bool triage_backlog_finish(TriageBacklog *backlog, double seconds, JobResultFunc on_result, void *data, GError **error);

/* How many crashes of the real program are saved, but not grouped yet. */
unsigned triage_count_unjudged(const char *folder, const char *output);
