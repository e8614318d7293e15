/* `aafl findings replay` for an arena: builds the library's source as it is now, and runs the findings on it. */
#pragma once

#include "programs/aafl/command_options.h"

/* `folder` is the folder of findings of a run or a bundle. Without an `id`, the confirmed findings are replayed. */
bool arena_replay(const char *folder, const char *id, const Options *options, GError **error);
