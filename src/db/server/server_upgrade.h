/* Moves the data to a newer major version of PostgreSQL. */
#pragma once

#include "db/server/postgres_programs.h"

/* If a new cluster would have a later version than the data. On failure the data stays as it is, and the log says why.
 */
void upgrade_if_possible(ServerSupervisor *supervisor);
