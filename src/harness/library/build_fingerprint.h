/* Tells whether a build can still be used: git and artefact stores drop files and links, and hosts get new compilers.
 */
#pragma once

#include "common/base/json_helpers.h"

/* Records in the build what its files and the compiler are now. */
void fingerprint_take(json_object *build);
/* Whether the build that was loaded from `directory` was made there, and is as it was then. */
bool fingerprint_holds(const json_object *build, const char *directory);
