/* Whether a finding still crashes the current build. */
#pragma once

#include "findings/finding_folder.h"

typedef struct {
    /* Runs the input, and sets *report, or leaves it NULL if the run passes. False if it cannot be run at all. */
    bool (*run)(const Finding *finding, GBytes *input, FaultReport **report, void *data, GError **error);
    void *data;
    const char *build, *root; /* as in a Judgement */
} Replayer;

/* An edit may have changed the very line. Unless another finding has the report's place, the function decides. */
bool finding_is_same_bug(FindingFolder *folder, const Finding *finding, const FaultReport *report, const char *build);

/*
 * Replays the finding's inputs until one shows its fault, though perhaps at another line. If none does, it is fixed,
 * or flaky if the build is the same; one that was never reproduced stays as it is. An input that now fails in another
 * way is added to the folder, and so may start a new finding.
 */
bool finding_replay(FindingFolder *folder, const Finding *finding, const Replayer *replayer, GError **error);
