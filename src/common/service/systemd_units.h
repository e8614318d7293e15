/* The units of systemd that serve a project, and systemctl. */
#pragma once

#include "common/service/host_project.h"

/* The daemon that does a role's work, such as "aafl-stalld@NAME.service". */
char *unit_of_work(const char *project, enum project_role role);
/* The unit of that role's solver; NULL for ROLE_LIBRARY. */
char *unit_of_solver(const char *project, enum project_role role);

typedef struct {
    char *name;
    char *state;  /* systemd's ActiveState */
    char *status; /* what the daemon said last; it may be empty */
    bool failed;  /* its last run did, even if it is about to be restarted */
    bool at_work; /* it runs, or is about to */
} Unit;

/* A Unit for each name, in that order. */
GPtrArray *units_describe(char *const *names, GError **error);
/* Waits for `systemctl VERB NAME...`. */
bool units_tell(const char *verb, char *const *names, GError **error);
