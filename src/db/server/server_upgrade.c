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

static bool await_answer(ServerSupervisor *supervisor, const Program *server, const char *dsn)
{
    siginfo_t end = {0};
    while (!supervisor->stopping && waitid(P_PID, (id_t)server->pid, &end, WEXITED | WNOHANG | WNOWAIT) == 0 &&
           !end.si_pid) {
        if (PQping(dsn) == PQPING_OK)
            return true;
        int received = sigtimedwait(&supervisor->signals, NULL, &(struct timespec){.tv_nsec = POLL_NANOSECONDS});
        supervisor->stopping = received > 0 && received != SIGCHLD;
    }
    return false;
}

/* Runs a client against a server whose socket the cluster's users do not know. */
static bool run_client(ServerSupervisor *supervisor, const char *programs, const char *data, const char *clients,
                       const char **argv, const char *dsn, GError **error)
{
    Program server;
    if (!server_start(supervisor, programs, data, CLUSTER_UPGRADE, &server, error))
        return false;
    bool ran = await_answer(supervisor, &server, dsn) && program_run(supervisor, clients, argv, error);
    kill(server.pid, SIGINT);
    return program_await(supervisor, &server, *error ? NULL : error) && ran && !supervisor->stopping;
}

/*
 * The old version's own pg_dump, where it has one. Its minor release may be younger than the new version's, and keep
 * notes in the catalogue that the other pg_dump would copy and the new server refuse.
 */
static const char *dumping_programs(const ServerSupervisor *supervisor, const char *newer)
{
    g_autofree char *own = path_join(supervisor->programs, "pg_dump");
    return g_file_test(own, G_FILE_TEST_IS_EXECUTABLE) ? supervisor->programs : newer;
}

/* Unlike pg_upgrade, this takes data that a crash left, and starts no process that could outlive us. */
static bool convert(ServerSupervisor *supervisor, const char *newer, GError **error)
{
    g_autofree char *dsn = g_strdup_printf("host=%s/" CLUSTER_UPGRADE " " CLUSTER_OPTIONS, supervisor->home);
    g_autofree char *dump = path_join(supervisor->home, CLUSTER_UPGRADE, "dump");
    const char *save[] = {"pg_dump", "--format=custom", "--compress=1", "--file", dump, "--dbname", dsn, NULL};
    const char *load[] = {"pg_restore", "--single-transaction", "--dbname", dsn, dump, NULL};
    return (mkdir(CLUSTER_UPGRADE, 0700) == 0 || fail_errno(error, "cannot make a directory")) &&
           run_client(supervisor, supervisor->programs, "data", dumping_programs(supervisor, newer), save, dsn,
                      error) &&
           server_create(supervisor, newer, error) && !supervisor->stopping &&
           run_client(supervisor, newer, FRESH_DATA, newer, load, dsn, error) &&
           (renameat2(AT_FDCWD, FRESH_DATA, AT_FDCWD, "data", RENAME_EXCHANGE) == 0 ||
            fail_errno(error, "cannot exchange the directories"));
}

void upgrade_if_possible(ServerSupervisor *supervisor)
{
    remove_tree(CLUSTER_UPGRADE);
    g_autofree char *newer = supervisor->version ? postgres_find_programs(NULL, NULL) : NULL;
    if (!newer || g_str_equal(newer, supervisor->programs) ||
        postgres_major_version(newer) <= postgres_major_version(supervisor->programs))
        return;
    g_autoptr(GError) error = NULL;
    g_autofree char *kept = g_strconcat("data.", supervisor->version, NULL);
    if (convert(supervisor, newer, &error)) {
        remove_tree(kept);
        rename(FRESH_DATA, kept);
        dprintf(supervisor->log, "aafl: moved the data to the PostgreSQL in %s; %s may be removed\n", newer, kept);
        g_free(supervisor->programs);
        supervisor->programs = g_steal_pointer(&newer);
    } else {
        remove_tree(FRESH_DATA);
        dprintf(supervisor->log, "aafl: staying with PostgreSQL %s for now: %s\n", supervisor->version,
                error ? error->message : "the move was interrupted");
    }
    remove_tree(CLUSTER_UPGRADE);
}
