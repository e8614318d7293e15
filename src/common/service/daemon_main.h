/* The main() of a daemon that a command of aafl starts with --supervised, or systemd with --project. */
#pragma once

#include "common/base/json_helpers.h"

typedef struct {
    const char *name, *help;
    const char *hint; /* the error for a user who starts the daemon by hand */
    bool (*serve)(GError **error);
    bool (*serve_project)(const char *project, bool attach, GError **error);
    bool attaches; /* it takes --attach */
} Daemon;

/* A failure goes to the command as {"error": MESSAGE, "usage": BOOL}. */
int daemon_main(const Daemon *daemon, int argc, char **argv);
/* Like log_exit(); the message also stays as the status of a service. */
int daemon_exit(const GError *error);
/* One line on standard output. */
void daemon_tell(json_object *news);
/* For the command: the error in such a line, or NULL. */
GError *daemon_error_in(const json_object *news);
