/* The inputs in a campaign's crashes directories. */
#pragma once

#include "common/base/json_helpers.h"

/* The oldest 200 as [{path, signal, behind_guards, found_at, replay}]; the first few with a `dump`. It is empty if the
 * output directory is on another host, or closed to this user. */
json_object *crashes_list(const json_object *campaign);
