/* Which qemu-user runs a target that was built for another processor. */
#pragma once

#include "common/config/architectures.h"
#include "engine/process/target.h"

/* Its absolute path. NULL, with no error, for a target that needs none; a usage error if the target is for an
 * unsupported processor or the emulator is not installed. */
char *target_emulator(const Target *target, GError **error);

/* Whether this host can trace the target, and its processor is the `stated` one, if any. Else a usage error. */
bool target_check_architecture(const Target *target, const char *stated, GError **error);
