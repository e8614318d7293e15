/*
 * How a daemon that is starting waits for its database. It waits only if its settings are known to have worked, since
 * a mistyped POSTGRES_DSN must be refused.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <systemd/sd-event.h>

#define STORE_WAIT_RETRY_SECONDS 1.0

/* Declares that the settings have worked before. A daemon that its command has restarted needs no such call. */
void store_wait_enable(void);
bool store_wait_is_enabled(void);

/*
 * After a failed attempt to start: whether to make another in STORE_WAIT_RETRY_SECONDS. If so, it logs the error, as a
 * warning unless *warned is set, and sets *warned.
 */
bool store_wait_should_retry(const GError *error, bool *warned);

typedef bool (*StoreAttemptFunc)(void *data, GError **error);

/*
 * Repeats the attempt by that rule, and runs the loop in between, for a daemon that has nothing else to do. It returns
 * false with no error if the loop was told to exit first.
 */
bool store_wait_until(sd_event *loop, StoreAttemptFunc attempt, void *data, GError **error);
