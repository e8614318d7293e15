/*
 * aafl-dbkeeper STATE_DIRECTORY: runs a private PostgreSQL cluster for as long as it has users. They start this
 * program themselves (db/private_cluster.c), and show what it writes to standard error.
 */
#include <stdio.h>

#include "common/base/error.h"
#include "db/server/server_supervisor.h"

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    if (argc != 2)
        fail_usage(&error, "aafl-dbkeeper is started by aafl itself");
    else if (supervise_cluster(argv[1], &error))
        return 0;
    fprintf(stderr, "%s\n", error->message);
    return error_exit_status(error);
}
