/* Runs PostgreSQL's programs as children of aafl-dbkeeper. The working directory is the cluster's home. */
#pragma once

#include <glib.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

#include "db/server/server_account.h"

#define FRESH_DATA "data.new"

typedef struct {
    int lock;
    int log;
    char *home; /* as /proc/self/fd/N, which children inherit */
    ServerAccount account;
    char *version;  /* of the data; NULL if there was none */
    char *programs; /* the directory of the PostgreSQL programs that can read the data */
    sigset_t signals;
    bool stopping; /* the last user has left; then a program that is cut short has not failed */
} ServerSupervisor;

typedef struct {
    const char *name;
    GPid pid;
    off_t log_start;
} Program;

/* `programs` is the directory of argv[0]. */
bool program_run(ServerSupervisor *supervisor, const char *programs, const char **argv, GError **error);
bool program_await(ServerSupervisor *supervisor, const Program *program, GError **error);

/* Makes an empty cluster in FRESH_DATA. */
bool server_create(ServerSupervisor *supervisor, const char *programs, GError **error);
/* `data` and `sockets` are directories in the home. */
bool server_start(ServerSupervisor *supervisor, const char *programs, const char *data, const char *sockets,
                  Program *server, GError **error);
