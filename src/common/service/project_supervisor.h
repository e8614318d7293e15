/*
 * The work of aafl@NAME.service. It starts the units that the arena needs, joins their statuses into one, and ends when
 * they have ended.
 *
 * The units do not depend on it, since systemd would then restart all when one crashes, or hide a failed start.
 */
#pragma once

#include "common/service/host_project.h"

bool project_supervise(const char *name, SettingsCheck check, GError **error);
bool project_stop(const char *name, GError **error);
/* Whether a reload would take the project's settings; with a NULL name, those of the host's own services. */
bool project_check(const char *name, SettingsCheck check, GError **error);
