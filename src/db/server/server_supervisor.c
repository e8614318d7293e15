#include "db/server/server_supervisor.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/error.h"
#include "db/server/cluster_layout.h"
#include "db/server/data_folders.h"
#include "db/server/postgres_paths.h"
#include "db/server/postgres_programs.h"
#include "db/server/server_upgrade.h"

#define MAX_LOG_BYTES (1 << 20)

static void supervisor_clear(ServerSupervisor *supervisor)
{
    g_free(supervisor->home);
    g_free(supervisor->programs);
    g_free(supervisor->account.name);
    g_free(supervisor->account.preload);
    g_free(supervisor->version);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ServerSupervisor, supervisor_clear)

static void *stop_after_last_user(void *lock)
{
    struct flock alone = cluster_lock(LOCK_OF_USERS, F_WRLCK);
    TEMP_FAILURE_RETRY(fcntl(GPOINTER_TO_INT(lock), F_OFD_SETLKW, &alone));
    kill(getpid(), SIGTERM);
    return NULL;
}

/* The data gets its name only when complete, so an interrupted initdb is never taken for a cluster. */
static bool create_data(ServerSupervisor *supervisor, GError **error)
{
    return server_create(supervisor, supervisor->programs, error) &&
           (supervisor->stopping || rename(FRESH_DATA, "data") == 0 ||
            fail_errno(error, "cannot rename " CLUSTER_HOME "/" FRESH_DATA " to data"));
}

static bool serve(ServerSupervisor *supervisor, GError **error)
{
    Program server;
    return server_start(supervisor, supervisor->programs, "data", ".", &server, error) &&
           program_await(supervisor, &server, error);
}

static bool open_home(ServerSupervisor *supervisor, GError **error)
{
    struct stat log;
    if (stat("log", &log) == 0 && log.st_size > MAX_LOG_BYTES)
        rename("log", "log.old");
    int home = open(".", O_PATH | O_DIRECTORY);
    supervisor->log = open("log", O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (home < 0 || supervisor->log < 0)
        return fail_errno(error, "cannot write " CLUSTER_HOME "/log");
    supervisor->home = g_strdup_printf("/proc/self/fd/%d", home);

    if (g_file_get_contents("data/PG_VERSION", &supervisor->version, NULL, NULL))
        g_strstrip(supervisor->version);
    supervisor->programs = postgres_find_programs(supervisor->version, error);
    return supervisor->programs &&
           (!supervisor->version ||
            data_folders_restore("data", (int)g_ascii_strtoll(supervisor->version, NULL, 10), error));
}

bool supervise_cluster(const char *state_directory, GError **error)
{
    g_auto(ServerSupervisor) supervisor = {0};
    sigemptyset(&supervisor.signals);
    sigaddset(&supervisor.signals, SIGTERM);
    sigaddset(&supervisor.signals, SIGINT);
    sigaddset(&supervisor.signals, SIGCHLD);
    sigprocmask(SIG_SETMASK, &supervisor.signals, NULL);
    signal(SIGCHLD, SIG_DFL);
    setsid(); /* Ctrl-C is for the users, who still have things to record */
    umask(077);

    if (chdir(state_directory) < 0 || (supervisor.lock = open(CLUSTER_LOCK, O_RDWR | O_NOFOLLOW)) < 0)
        return fail_errno(error, "cannot open its lock");
    struct flock server = cluster_lock(LOCK_OF_SERVER, F_WRLCK);
    if (fcntl(supervisor.lock, F_OFD_SETLK, &server) < 0) /* another aafl-dbkeeper may have been quicker */
        return errno == EAGAIN || fail_errno(error, "cannot take its lock");

    if (!account_enter_home(&supervisor.account, error) || !open_home(&supervisor, error))
        return false;
    g_thread_unref(g_thread_new("users", stop_after_last_user, GINT_TO_POINTER(supervisor.lock)));
    if (access("data", F_OK) < 0 && !create_data(&supervisor, error))
        return false;
    upgrade_if_possible(&supervisor);
    return supervisor.stopping || serve(&supervisor, error);
}
