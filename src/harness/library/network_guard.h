/*
 * An input can make a library look up a name or connect to an address. The sandbox has no network, but a bundle, a
 * replay and --no-sandbox do, so such a library is linked with data/harness/no-network.c.
 */
#pragma once

#include "common/base/json_helpers.h"

/* Writes the file and sets the build's `uses_network`, if the library calls a function that NETWORK_GUARD_OPTION wraps.
 */
bool network_guard_add(json_object *build, GError **error);
