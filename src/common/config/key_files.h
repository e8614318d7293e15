/* Files that hold a key or a password must be closed to other users. */
#pragma once

#include "common/config/assignments.h"
#include "common/config/setting_table.h"

/* Whether that value of the setting is a key, or a DSN with a password. It may have an ASSIGNMENT_HOLE in its place. */
bool setting_value_is_secret(enum setting key, const char *value);

/* A usage error if one of the file's Assignments is such a value, even an unused one, and others can read the file. */
bool key_file_check(const char *path, const GPtrArray *assignments, GError **error);
