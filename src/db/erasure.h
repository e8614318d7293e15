/* Takes what a migration has removed from aafl.campaigns out of the server's files too. */
#pragma once

#include <libpq-fe.h>
#include <stdbool.h>

/* Does nothing unless a migration has asked for it. If it fails, the next connection tries again. The write-ahead log
 * of a shared server is its operator's. */
void erasure_finish(PGconn *connection, bool is_private);
