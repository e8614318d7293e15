#include "db/server/postgres_programs.h"

#include <errno.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "db/server/cluster_layout.h"

#define STOP_SECONDS 20

/* SIGINT is PostgreSQL's fast, clean shutdown. */
static void prepare_child(void *supervisor_pid)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGINT, SIG_DFL);
    if (prctl(PR_SET_PDEATHSIG, SIGINT) < 0 || getppid() != GPOINTER_TO_INT(supervisor_pid))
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
static int supervise(ServerSupervisor *supervisor, GPid child)
{
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        struct timespec patience = {.tv_sec = STOP_SECONDS};
        int received = sigtimedwait(&supervisor->signals, NULL, supervisor->stopping ? &patience : NULL);
        if (received < 0 && errno == EAGAIN) {
            kill(child, SIGQUIT);
        } else if (received > 0 && received != SIGCHLD) {
            supervisor->stopping = true;
            kill(child, SIGINT);
        }
    }
    return status;
}

/* The server is our own child rather than pg_ctl's, so that it cannot outlive us even if we are killed. */
static bool program_start(ServerSupervisor *supervisor, const char *programs, const char **argv, Program *program,
                          GError **error)
{
    *program = (Program){argv[0], .log_start = lseek(supervisor->log, 0, SEEK_END)};
    g_autofree char *path = path_join(programs, argv[0]);
    argv[0] = path;
    const char *const env[] = {"PATH=/usr/bin:/bin", "LC_ALL=C", "TZ=UTC", supervisor->account.preload, NULL};
    bool started = g_spawn_async_with_fds(
        "/", (char **)argv, (char **)env, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_LEAVE_DESCRIPTORS_OPEN, prepare_child,
        GINT_TO_POINTER(getpid()), &program->pid, -1, supervisor->log, supervisor->log, error);
    argv[0] = program->name;
    return started;
}

bool program_await(ServerSupervisor *supervisor, const Program *program, GError **error)
{
    if (supervise(supervisor, program->pid) == 0 || supervisor->stopping)
        return true;
    g_autofree char *complaint = complaint_since(program->log_start);
    return fail(error, "%s failed (%s); see " CLUSTER_HOME "/log there, or set POSTGRES_DSN", program->name, complaint);
}

bool program_run(ServerSupervisor *supervisor, const char *programs, const char **argv, GError **error)
{
    Program program;
    return program_start(supervisor, programs, argv, &program, error) && program_await(supervisor, &program, error);
}

bool server_create(ServerSupervisor *supervisor, const char *programs, GError **error)
{
    remove_tree(FRESH_DATA);
    g_autofree char *fresh = path_join(supervisor->home, FRESH_DATA);
    const char *argv[] = {
        "initdb",     "--pgdata",        fresh,           "--username", CLUSTER_ROLE, "--encoding=UTF8",
        "--locale=C", "--wal-segsize=1", "--auth=reject", NULL};
    return program_run(supervisor, programs, argv, error);
}

/* The file is written only if it differs, so that a full disk does not keep the server from starting. */
static bool put_file(const char *data, const char *name, const char *text, GError **error)
{
    g_autofree char *path = path_join(data, name), *old = read_text(path, BUFSIZ);
    return g_strcmp0(old, text) == 0 || g_file_set_contents(path, text, -1, error);
}

/* This is done at each start, since a copied cluster may have a new owner. */
static bool admit_only(const char *account, const char *data, GError **error)
{
    g_autofree char *map = g_strdup_printf("owners \"%s\" " CLUSTER_ROLE "\nowners root " CLUSTER_ROLE "\n", account);
    return put_file(data, "pg_ident.conf", map, error) &&
           put_file(data, "pg_hba.conf", "local all " CLUSTER_ROLE " peer map=owners\n", error);
}

bool server_start(ServerSupervisor *supervisor, const char *programs, const char *data, const char *sockets,
                  Program *server, GError **error)
{
    g_autofree char *data_path = path_join(supervisor->home, data), *socket_path = path_join(supervisor->home, sockets);
    /* Our lock proves that no server runs here, even if the process id in these files is in use. */
    g_autofree char *pid_file = path_join(data, "postmaster.pid");
    unlink(pid_file);
    unlink(".s.PGSQL." CLUSTER_PORT ".lock");
    chmod(data, 0700);
    const char *argv[] = {"postgres",
                          "-D",
                          data_path,
                          "-k",
                          socket_path,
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
    return admit_only(supervisor->account.name, data, error) &&
           program_start(supervisor, programs, argv, server, error);
}
