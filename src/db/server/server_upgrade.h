/* Moves the data to a newer major version of PostgreSQL. */
#pragma once

#include "db/server/postgres_programs.h"

/* Upgrades the data if a new cluster would have a later version. On failure the data stays as it is, and the log says
 * why.
 */
void upgrade_if_possible(ServerSupervisor *supervisor);
