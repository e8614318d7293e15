/* A daemon that a foreground command starts, and starts again when it crashes. */
#pragma once

#include "common/base/installed_paths.h"
#include "common/spawn/line_reader.h"

typedef struct SupervisedDaemon SupervisedDaemon;

typedef struct {
    enum part part;
    char *const *arguments;
    char *const *env;
    const char *input; /* or NULL */
    LineFunc on_line;  /* of its standard output; or NULL */
    /* The daemon has ended with status 0 (`error` is NULL), or failed too often in a row. */
    void (*on_end)(const GError *error, void *data);
    void *data;
    double stop_seconds; /* if it may need more than the usual time to stop; it then gets a further Ctrl-C too */
} SupervisedDaemonOptions;

SupervisedDaemon *supervised_daemon_start(sd_event *loop, const SupervisedDaemonOptions *options, GError **error);
/* Asks the daemon to end, and waits until it has. Its last lines are still delivered. */
void supervised_daemon_free(SupervisedDaemon *daemon);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SupervisedDaemon, supervised_daemon_free)
