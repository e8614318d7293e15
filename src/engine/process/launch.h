/* Prepares to run a target outside afl-fuzz, in the way that its kind of binary expects. */
#pragma once

#include "engine/process/launcher.h"

/* Input files go into a new directory below `scratch`. */
Launcher *launcher_new(const Target *target, const char *scratch, GError **error);
void launcher_free(Launcher *launcher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Launcher, launcher_free)
