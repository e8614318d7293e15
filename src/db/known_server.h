/* Tells a shared database that is away from one whose address is mistyped. */
#pragma once

#include <stdbool.h>

/* Whether the DSN's server has answered this service before, and does not now. Each answer is remembered in the cache
 * directory, once its parent exists. */
bool known_server_is_away(const char *dsn, const char *cache);
