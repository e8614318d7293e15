/*
 * A connection to aafl's database. Calls block. After a database restart the next call reconnects by itself, so a
 * daemon logs a failure and tries again later; every call that writes is safe to repeat.
 */
#pragma once

#include "common/config/settings.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Store Store;

/*
 * Connects and migrates the schema. With a NULL or empty DSN it uses the private cluster of the state directory,
 * creating and starting it if need be. That cluster runs for as long as any process has it open.
 */
Store *store_open(const char *dsn, const char *state_directory, GError **error);
/* The last user of a private cluster waits here until it has stopped. */
void store_close(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)

/* The parts of a DSN that say where its server is, and so no secret; NULL if it is no DSN. */
char *store_server_address(const char *dsn);
/* Whether that server takes connections, be it only to refuse the password. */
bool store_server_answers(const char *dsn);

/* OUT/.aafl, which afl-fuzz skips when it syncs: the state directory of `aafl fuzz` and `aafl attach`. */
char *store_state_directory_of(const char *output);
bool store_has_private_cluster(const char *state_directory);
