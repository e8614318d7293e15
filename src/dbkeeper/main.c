/*
 * aafl-dbkeeper STATE_DIRECTORY: runs a private PostgreSQL cluster for as long as it has users. They start this
 * program themselves (store/cluster.c), and show what it writes to standard error.
 */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "dbkeeper/account.h"
#include "dbkeeper/programs.h"
#include "store/cluster_layout.h"

#define STOP_SECONDS 20
#define MAX_LOG_BYTES (1 << 20)

/* The working directory is the cluster's home. */
typedef struct {
    int lock;
    int log;
    char *home; /* as /proc/self/fd/N, which children inherit */
    char *programs;
    sigset_t signals;
    bool stopping;
} Keeper;

static void keeper_clear(Keeper *keeper)
{
    g_free(keeper->home);
    g_free(keeper->programs);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Keeper, keeper_clear)

static void *stop_after_last_user(void *lock)
{
    struct flock alone = cluster_lock(LOCK_OF_USERS, F_WRLCK);
    TEMP_FAILURE_RETRY(fcntl(GPOINTER_TO_INT(lock), F_OFD_SETLKW, &alone));
    kill(getpid(), SIGTERM);
    return NULL;
}

/* SIGINT is PostgreSQL's fast, clean shutdown. */
static void prepare_child(void *keeper_pid)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGINT, SIG_DFL);
    if (prctl(PR_SET_PDEATHSIG, SIGINT) < 0 || getppid() != GPOINTER_TO_INT(keeper_pid))
        _exit(1);
}

/* The first complaint since that offset of the log: later ones are its consequences. */
static char *complaint_since(off_t offset)
{
    g_autofree char *log = NULL;
    gsize size = 0;
    g_autoptr(GRegex) pattern = g_regex_new(
        "(?:FATAL|PANIC|error): +(?!the database system is)(.*)(?:\n.*DETAIL: (.*))?", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (g_file_get_contents("log", &log, &size, NULL) && (gsize)offset < size &&
        g_regex_match(pattern, log + offset, 0, &match))
        return g_match_info_expand_references(match, "\\1\\2", NULL);
    return g_strdup("it gave no reason");
}

/* Waits for the child, and stops it when told to. Returns its wait status. */
static int supervise(Keeper *keeper, GPid child)
{
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        struct timespec patience = {.tv_sec = STOP_SECONDS};
        int received = sigtimedwait(&keeper->signals, NULL, keeper->stopping ? &patience : NULL);
        if (received < 0 && errno == EAGAIN) {
            kill(child, SIGQUIT);
        } else if (received > 0 && received != SIGCHLD) {
            keeper->stopping = true;
            kill(child, SIGINT);
        }
    }
    return status;
}

/* The server is our own child rather than pg_ctl's, so that it cannot outlive us even if we are killed. */
static bool run_program(Keeper *keeper, const char **argv, GError **error)
{
    const char *name = argv[0];
    g_autofree char *program = g_build_filename(keeper->programs, name, NULL);
    argv[0] = program;
    const char *const env[] = {"PATH=/usr/bin:/bin", "LC_ALL=C", "TZ=UTC", NULL};
    off_t log_start = lseek(keeper->log, 0, SEEK_END);
    GPid child = 0;
    if (!g_spawn_async_with_fds("/", (char **)argv, (char **)env,
                                G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_LEAVE_DESCRIPTORS_OPEN, prepare_child,
                                GINT_TO_POINTER(getpid()), &child, -1, keeper->log, keeper->log, error))
        return false;
    if (supervise(keeper, child) == 0 || keeper->stopping)
        return true;
    g_autofree char *complaint = complaint_since(log_start);
    return fail(error, "%s failed (%s); see " CLUSTER_HOME "/log there, or set POSTGRES_DSN", name, complaint);
}

/* The data gets its name only when complete, so an interrupted initdb is never taken for a cluster. */
static bool create_data(Keeper *keeper, GError **error)
{
    remove_tree("data.new");
    g_autofree char *fresh = g_strconcat(keeper->home, "/data.new", NULL);
    const char *argv[] = {
        "initdb",     "--pgdata",        fresh,           "--username", CLUSTER_ROLE, "--encoding=UTF8",
        "--locale=C", "--wal-segsize=1", "--auth=reject", NULL};
    if (!run_program(keeper, argv, error))
        return false;
    if (!keeper->stopping && rename("data.new", "data") < 0)
        return fail_errno(error, "cannot rename " CLUSTER_HOME "/data.new to data");
    return true;
}

/* Written at each start, since a copied cluster may have a new owner. */
static bool admit_only(const char *account, GError **error)
{
    g_autofree char *map = g_strdup_printf("owners \"%s\" " CLUSTER_ROLE "\nowners root " CLUSTER_ROLE "\n", account);
    return g_file_set_contents("data/pg_ident.conf", map, -1, error) &&
           g_file_set_contents("data/pg_hba.conf", "local all " CLUSTER_ROLE " peer map=owners\n", -1, error);
}

static bool serve(Keeper *keeper, GError **error)
{
    /* Our lock proves that no server runs here, even if the process id in these files is in use. */
    unlink("data/postmaster.pid");
    unlink(".s.PGSQL." CLUSTER_PORT ".lock");
    chmod("data", 0700);
    g_autofree char *data = g_strconcat(keeper->home, "/data", NULL);
    const char *argv[] = {"postgres",
                          "-D",
                          data,
                          "-k",
                          keeper->home,
                          "-p",
                          CLUSTER_PORT,
                          "--listen_addresses=",
                          "--unix_socket_permissions=0700",
                          "--cluster_name=aafl",
                          "--fsync=on",
                          "--shared_buffers=32MB",
                          "--dynamic_shared_memory_type=mmap",
                          "--max_parallel_workers_per_gather=0",
                          "--min_wal_size=4MB",
                          "--max_wal_size=64MB",
                          "--log_checkpoints=off",
                          NULL};
    return run_program(keeper, argv, error);
}

static bool open_home(Keeper *keeper, GError **error)
{
    struct stat log;
    if (stat("log", &log) == 0 && log.st_size > MAX_LOG_BYTES)
        rename("log", "log.old");
    int home = open(".", O_PATH | O_DIRECTORY);
    keeper->log = open("log", O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (home < 0 || keeper->log < 0)
        return fail_errno(error, "cannot write " CLUSTER_HOME "/log");
    keeper->home = g_strdup_printf("/proc/self/fd/%d", home);

    g_autofree char *version = NULL;
    if (g_file_get_contents("data/PG_VERSION", &version, NULL, NULL))
        g_strstrip(version);
    keeper->programs = programs_find(version, error);
    return keeper->programs != NULL;
}

static bool keep(const char *state_directory, GError **error)
{
    g_auto(Keeper) keeper = {0};
    sigemptyset(&keeper.signals);
    sigaddset(&keeper.signals, SIGTERM);
    sigaddset(&keeper.signals, SIGINT);
    sigaddset(&keeper.signals, SIGCHLD);
    sigprocmask(SIG_SETMASK, &keeper.signals, NULL);
    signal(SIGCHLD, SIG_DFL);
    setsid(); /* Ctrl-C is for the users, who still have things to record */
    umask(077);

    if (chdir(state_directory) < 0 || (keeper.lock = open(CLUSTER_LOCK, O_RDWR | O_NOFOLLOW)) < 0)
        return fail_errno(error, "cannot open its lock");
    struct flock server = cluster_lock(LOCK_OF_SERVER, F_WRLCK);
    if (fcntl(keeper.lock, F_OFD_SETLK, &server) < 0) /* another keeper may have been quicker */
        return errno == EAGAIN || fail_errno(error, "cannot take its lock");

    g_autofree char *account = account_enter_home(error);
    if (!account || !open_home(&keeper, error))
        return false;
    g_thread_unref(g_thread_new("users", stop_after_last_user, GINT_TO_POINTER(keeper.lock)));
    if (access("data", F_OK) < 0 && !create_data(&keeper, error))
        return false;
    return keeper.stopping || (admit_only(account, error) && serve(&keeper, error));
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    if (argc != 2)
        fail_usage(&error, "aafl-dbkeeper is started by aafl itself");
    else if (keep(argv[1], &error))
        return 0;
    fprintf(stderr, "%s\n", error->message);
    return error_exit_status(error);
}
