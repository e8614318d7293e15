#include "db/server/server_upgrade.h"

#include <libpq-fe.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "db/server/cluster_layout.h"
#include "db/server/postgres_paths.h"

#define POLL_NANOSECONDS 20000000

static bool await_answer(Keeper *keeper, const Program *server, const char *dsn)
{
    siginfo_t end = {0};
    while (!keeper->stopping && waitid(P_PID, (id_t)server->pid, &end, WEXITED | WNOHANG | WNOWAIT) == 0 &&
           !end.si_pid) {
        if (PQping(dsn) == PQPING_OK)
            return true;
        int received = sigtimedwait(&keeper->signals, NULL, &(struct timespec){.tv_nsec = POLL_NANOSECONDS});
        keeper->stopping = received > 0 && received != SIGCHLD;
    }
    return false;
}

/* Runs a client against a server whose socket the cluster's users do not know. */
static bool run_client(Keeper *keeper, const char *programs, const char *data, const char *clients, const char **argv,
                       const char *dsn, GError **error)
{
    Program server;
    if (!server_start(keeper, programs, data, CLUSTER_UPGRADE, &server, error))
        return false;
    bool ran = await_answer(keeper, &server, dsn) && program_run(keeper, clients, argv, error);
    kill(server.pid, SIGINT);
    return program_await(keeper, &server, *error ? NULL : error) && ran && !keeper->stopping;
}

/*
 * The old version's own pg_dump, where it has one. Its minor release may be younger than the new version's, and keep
 * notes in the catalogue that the other pg_dump would copy and the new server refuse.
 */
static const char *dumping_programs(const Keeper *keeper, const char *newer)
{
    g_autofree char *own = path_join(keeper->programs, "pg_dump");
    return g_file_test(own, G_FILE_TEST_IS_EXECUTABLE) ? keeper->programs : newer;
}

/* Unlike pg_upgrade, this takes data that a crash left, and starts no process that could outlive us. */
static bool convert(Keeper *keeper, const char *newer, GError **error)
{
    g_autofree char *dsn = g_strdup_printf("host=%s/" CLUSTER_UPGRADE " " CLUSTER_OPTIONS, keeper->home);
    g_autofree char *dump = path_join(keeper->home, CLUSTER_UPGRADE, "dump");
    const char *save[] = {"pg_dump", "--format=custom", "--compress=1", "--file", dump, "--dbname", dsn, NULL};
    const char *load[] = {"pg_restore", "--single-transaction", "--dbname", dsn, dump, NULL};
    return (mkdir(CLUSTER_UPGRADE, 0700) == 0 || fail_errno(error, "cannot make a directory")) &&
           run_client(keeper, keeper->programs, "data", dumping_programs(keeper, newer), save, dsn, error) &&
           server_create(keeper, newer, error) && !keeper->stopping &&
           run_client(keeper, newer, FRESH_DATA, newer, load, dsn, error) &&
           (renameat2(AT_FDCWD, FRESH_DATA, AT_FDCWD, "data", RENAME_EXCHANGE) == 0 ||
            fail_errno(error, "cannot exchange the directories"));
}

void upgrade_if_possible(Keeper *keeper)
{
    remove_tree(CLUSTER_UPGRADE);
    g_autofree char *newer = keeper->version ? programs_find(NULL, NULL) : NULL;
    if (!newer || g_str_equal(newer, keeper->programs) || programs_major(newer) <= programs_major(keeper->programs))
        return;
    g_autoptr(GError) error = NULL;
    g_autofree char *kept = g_strconcat("data.", keeper->version, NULL);
    if (convert(keeper, newer, &error)) {
        remove_tree(kept);
        rename(FRESH_DATA, kept);
        dprintf(keeper->log, "aafl: moved the data to the PostgreSQL in %s; %s may be removed\n", newer, kept);
        g_free(keeper->programs);
        keeper->programs = g_steal_pointer(&newer);
    } else {
        remove_tree(FRESH_DATA);
        dprintf(keeper->log, "aafl: staying with PostgreSQL %s for now: %s\n", keeper->version,
                error ? error->message : "the move was interrupted");
    }
    remove_tree(CLUSTER_UPGRADE);
}
