#include "campaign/mutator/fuzzer_stages.h"

#include <string.h>

/*
 * A stage's name is not enough. Its first run is its baseline, the CmpLog binary is run twice under the name of
 * whatever came before, and a hang is run once more. None of those makes three calls in a row from one place.
 */
#define LEAST_REPEATS 2

static bool starts_with_any(const char *stage, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (strncmp(stage, *prefixes, strlen(*prefixes)) == 0)
            return true;
    return false;
}

bool stage_is_calibration(const char *stage)
{
    return stage && strcmp(stage, "calibration") == 0;
}

static CallPath site_of(const Stages *stages, const void *return_address)
{
    CallPath path = call_path_take(return_address), site = call_path_distinguish(&path, &stages->first);
    return site.depth ? site : path;
}

/* FrameShift fuzzes under the name of the stage before it, so only the place of a stage's first run is reserved. */
static void begin_stage(Stages *stages, const char *stage, const void *return_address)
{
    static const char *const keep_their_inputs[] = {"trim ", "ptrim ", "sync ", "foreign sync ", NULL};
    stages->stage = stage;
    stages->initial = *stage;
    stages->site.depth = 0;
    stages->reserved = starts_with_any(stage, keep_their_inputs) ? site_of(stages, return_address) : (CallPath){0};
}

enum chance stages_judge_run(Stages *stages, const char *stage, const void *return_address, bool waiting)
{
    static const char *const like_havoc[] = {"havoc", "splice ", "custom mutator", NULL};
    static const char *const built_in_trimming[] = {"trim ", NULL};
    if (!stages->first.depth)
        stages->first = call_path_take(return_address);
    bool fuzzing = stage && !stage_is_calibration(stage);
    if (fuzzing && (stage != stages->stage || *stage != stages->initial))
        begin_stage(stages, stage, return_address);
    if (!waiting || !fuzzing) {
        stages->site.depth = 0;
        return CHANCE_LATER;
    }
    CallPath site = site_of(stages, return_address);
    stages->repeats = call_path_starts_with(&site, &stages->site) ? stages->repeats + 1 : 0;
    stages->site = site;
    if (stages->repeats < LEAST_REPEATS)
        return CHANCE_LATER;
    if (call_path_starts_with(&site, &stages->reserved))
        return starts_with_any(stage, built_in_trimming) ? CHANCE_AFTER_TRIMMING : CHANCE_LATER;
    return !stages->havoc_only || starts_with_any(stage, like_havoc) ? CHANCE_NOW : CHANCE_LATER;
}

void stages_note_new_entry(Stages *stages)
{
    stages->site.depth = 0;
}
