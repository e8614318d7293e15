/* Which headers are the library's interface: those that the user names, else those it installs, else a guess. */
#pragma once

#include "common/base/json_helpers.h"

/* Adds includes: the public headers as a harness spells them, with the directories that they need in flags. */
bool products_find_headers(json_object *spec, json_object *build, GError **error);
