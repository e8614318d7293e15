/* Runs inputs natively and in bulk through the fork server of a target that AFL++'s compilers built, or the one
 * that aafl-forkserver.so adds to a harness of libFuzzer or honggfuzz. */
#pragma once

#include "engine/process/replay.h"

#define FORK_SERVER_MAX_MAP_BYTES (8 << 20) /* what afl-fuzz offers a target */

typedef struct ForkServer ForkServer;

/* Borrows the launcher. NULL, with the reason, if the target has no fork server that aafl can drive. */
ForkServer *fork_server_new(const Launcher *launcher, GError **error);
void fork_server_free(ForkServer *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ForkServer, fork_server_free)

/* The ending is ENDING_NONE if the server has died and cannot be started again. */
Replay fork_server_run(ForkServer *server, GBytes *input, double seconds);

/* The hit counts of the last run, by edge. The size is a multiple of 8, and the same for every run. */
const uint8_t *fork_server_map(const ForkServer *server, size_t *size);
