/* What a daemon does because it is a service: it logs to the journal, and reloads on SIGHUP. */
#pragma once

#include "common/service/host_project.h"

typedef struct {
    Project *project; /* as it was at the start; NULL in a service of the host */
    enum project_role role;
    Settings *settings; /* a reload changes them in place */
    GPtrArray *retired; /* Settings that hold the texts which a reload replaced, for those who borrowed them */
} Duty;

/* `project` may be NULL. */
Duty *duty_begin(const char *project, enum project_role role, GError **error);
void duty_free(Duty *duty);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Duty, duty_free)
