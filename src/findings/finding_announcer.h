/* Tells of each finding once: in the log, and to the command of AAFL_ON_FINDING. */
#pragma once

#include "common/base/json_helpers.h"
#include "common/config/settings.h"
#include "common/spawn/event_loop.h"

typedef struct Announcer Announcer;

/* `directory` keeps the list of what was announced. Borrows the settings. */
Announcer *announcer_new(const char *directory, const char *project, const Settings *settings);
/* Gives the commands that are left some seconds. What they do not get to is announced again by the next announcer. */
void announcer_free(Announcer *announcer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Announcer, announcer_free)

/*
 * Commands run one at a time, on this loop. Findings from before this call count as old, unless an earlier announcer
 * left its list.
 */
void announcer_start(Announcer *announcer, sd_event *loop);
/* Takes the finding, which has at least `id`, `kind` and `path`. Does nothing for an id that was announced before. */
void announcer_tell(Announcer *announcer, json_object *finding, const char *message);
