/* A daemon that runs as a systemd service: it logs to the journal, and reloads on SIGHUP. */
#pragma once

#include "common/service/host_project.h"

typedef struct {
    Project *project; /* as it was at the start; NULL in a service of the host */
    enum project_role role;
    SettingsCheck check;
    Settings *settings; /* a reload changes them in place */
    GPtrArray *retired; /* Settings that hold the texts which a reload replaced, since callers may have borrowed them */
} SystemdService;

/* `project` may be NULL. */
SystemdService *systemd_service_begin(const char *project, enum project_role role, SettingsCheck check, GError **error);
void systemd_service_free(SystemdService *service);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SystemdService, systemd_service_free)

/* Tells systemd that the service has started, and is waiting for its database. */
void systemd_service_report_waiting(void);
