/*
 * AFL++ gives its files the mode 0600, which also voids any ACL. So the units that join another user's campaign run as
 * that user, by a drop-in.
 */
#pragma once

#include <sys/types.h>

#include "common/service/host_project.h"

/* Writes the drop-ins for the owner of the campaign that the settings name, and returns that user's name. */
char *grant_write(const char *project, const Settings *settings, GError **error);
/* The user whom the units that join its campaign run as. */
char *grant_user(const char *project);

/* A usage error, with the step to take, unless those units would run as the owner of `output` and of each instance in
 * it. */
bool grant_check(const char *project, const char *output, uid_t user, GError **error);
