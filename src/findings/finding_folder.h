/*
 * A folder of findings, each in a folder named by its id. Save a run with pending_save() first, replay it, and then
 * give the verdict to finding_folder_add(). No finding is ever removed, and none changes its id. Any number of
 * processes may write at once, and each may be killed at any moment.
 */
#pragma once

#include "findings/finding.h"
#include "findings/pending_runs.h"

#define FINDINGS_FOLDER "findings"

/* What replaying a failed run has shown. */
typedef struct {
    const FaultReport *report; /* NULL if there is none; such runs are grouped by signal and reason */
    const char *reason;        /* why it is unconfirmed; NULL confirms it */
    bool is_unreproduced;      /* the real program did not fail again */
    bool is_flaky;             /* though a fuzzer saw this build crash */
    const char *build;         /* names the build that ran, or NULL */
    const char *root;          /* source files below this folder are named from there; or NULL */
    json_object *details;      /* further members for the record, or NULL */
    char *const *attachments;  /* pairs of a name and a file to keep under it, such as the harness; or NULL */
} Judgement;

typedef struct FindingFolder FindingFolder;

/* The folder is made when something is first written. */
FindingFolder *finding_folder_open(const char *path);
void finding_folder_free(FindingFolder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FindingFolder, finding_folder_free)
const char *finding_folder_path(const FindingFolder *folder);

/* The Findings as they are now, the oldest first. Warns of a record that cannot be read. */
GPtrArray *finding_folder_list(const FindingFolder *folder);
/* The finding that has one of the report's signatures, or NULL. */
Finding *finding_folder_match(FindingFolder *folder, const FaultReport *report, const char *build);
/* The set of the digests of all inputs that were counted. */
GHashTable *finding_folder_digests(const FindingFolder *folder);

/*
 * Counts the run in the finding of its signature, and returns that. The input, report, details and attachments become
 * the finding's own if it is new, if it had been fixed, or if this run is the first to confirm it; then *is_news is
 * set, unless that is NULL. Of the other inputs, the first few are kept.
 */
Finding *finding_folder_add(FindingFolder *folder, const FailedRun *run, const Judgement *judgement, bool *is_news,
                            GError **error);

/* Loads the record, lets `change` edit it, and stores it, while no other process can. */
bool finding_folder_change(FindingFolder *folder, const char *id, void (*change)(Finding *finding, void *data),
                           void *data, GError **error);
/* Makes it unconfirmed, or with NULL confirms it. */
bool finding_folder_set_reason(FindingFolder *folder, const char *id, const char *reason, GError **error);
/* Makes this the input to replay, and its report the finding's. The earlier input is kept. */
bool finding_folder_set_input(FindingFolder *folder, const char *id, GBytes *input, const Judgement *judgement,
                              bool is_minimised, GError **error);
