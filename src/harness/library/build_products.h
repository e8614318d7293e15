/* Learns from a finished build what it made, and how. */
#pragma once

#include "common/base/json_helpers.h"

/* Adds to the build: archives, symbols, compiled (each source with its flags), library_files, flags, sanitizer_flags
 * and libs. */
bool products_learn(json_object *build, GError **error);
