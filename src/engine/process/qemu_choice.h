/* Finds the qemu-user that runs a target of another architecture. */
#pragma once

#include "common/config/architectures.h"
#include "engine/process/target.h"

/* The emulator's absolute path. NULL, with no error, for a target that needs none; a usage error if the target's
 * architecture is unsupported or the emulator is not installed. */
char *target_emulator(const Target *target, GError **error);

/* Whether this host can trace the target, and its architecture is the `stated` one, if any. Else a usage error. */
bool target_check_architecture(const Target *target, const char *stated, GError **error);
