/* A sanitizer's report names the files of a build, so a user may well try a fix there. */
#pragma once

#include "common/base/json_helpers.h"

/* Clears the build's work directory, and sets the sources in it aside. */
bool edits_set_aside(const json_object *build, GError **error);
/* After the new build, keeps those of them that differ from its files, and removes the rest. */
bool edits_keep(const json_object *build, GError **error);
