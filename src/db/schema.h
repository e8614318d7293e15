/* Brings a database up to this release's schema. */
#pragma once

#include <glib.h>
#include <libpq-fe.h>
#include <stdbool.h>

/* The files of data/schema, in order, then NULL. A database's version is the number of steps that it has had. */
extern const char *const schema_steps[];

/* Applies the missing steps, all or none. A usage error if the database has had more steps than these. */
bool schema_migrate(PGconn *connection, const char *const *steps, GError **error);
