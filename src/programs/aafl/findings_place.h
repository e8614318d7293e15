/* The folder of findings that `aafl findings -o OUT` means, and how its inputs are run. */
#pragma once

#include "engine/process/target.h"
#include "findings/finding.h"
#include "programs/aafl/command_options.h"

/* In the output directory of `aafl solve`. It is hidden, so that afl-fuzz takes no crash there for a seed. */
#define SOLVE_FINDINGS_FOLDER ".findings"

typedef struct FindingsKind FindingsKind;

/* Declare as `g_auto(FindingsPlace) place = {0}`. */
typedef struct {
    const FindingsKind *kind;
    char *folder; /* absolute; it need not exist */
    char *output; /* AFL++'s directory, if the folder is a campaign's; else NULL */
} FindingsPlace;

bool findings_place_open(FindingsPlace *place, const Options *options, GError **error);
void findings_place_clear(FindingsPlace *place);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FindingsPlace, findings_place_clear)

/* The target that the options name, or else the one that ran there. Not for an arena. */
Target *findings_place_target(const FindingsPlace *place, const Options *options, GError **error);

/* Runs the finding with that id, or with NULL all, on the current build. Crashes that were waiting are grouped too. */
bool findings_place_replay(const FindingsPlace *place, const char *id, const Options *options, GError **error);
/* The shell command that runs the finding's input; NULL if that is not known. */
char *findings_place_command(const FindingsPlace *place, const Finding *finding);
/* How many of the findings --fail-on-finding counts. */
unsigned findings_place_count_failures(const FindingsPlace *place, const GPtrArray *findings);
