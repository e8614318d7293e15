/* The main() of a daemon that a command of aafl starts with --supervised. */
#pragma once

#include "base/json.h"

typedef struct {
    const char *name, *help;
    const char *hint; /* for one who starts it by hand */
    bool (*serve)(GError **error);
} Daemon;

/* A failure goes to the command as {"error": MESSAGE, "usage": BOOL}. */
int daemon_main(const Daemon *daemon, int argc, char **argv);
/* One line on standard output. */
void daemon_tell(json_object *news);
/* For the command: the error in such a line, or NULL. */
GError *daemon_error_in(const json_object *news);
