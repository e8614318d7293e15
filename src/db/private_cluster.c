/*
 * The first command that needs the cluster starts `aafl-dbkeeper`, which runs `postgres` as its child. When the last
 * user ends, even by `kill -9`, `aafl-dbkeeper` stops the server. If the server dies, its users start it again. `fsync`
 * is on.
 *
 * When aafl runs as root, the server runs as the owner of the state directory, or else as `postgres` or `nobody`. The
 * path may be long, hold any characters, or lie under a directory such as `/root` that this account cannot enter. The
 * user id needs no entry in `/etc/passwd`, so `docker run --user` works: PostgreSQL then gets a name for it from the
 * preloaded `aafl-passwd.so`. The file system must have owners, locks and unix sockets; on one that does not, set
 * `POSTGRES_DSN`.
 */
#include "db/private_cluster.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/installed_paths.h"
#include "common/base/log.h"
#include "common/spawn/target_environment.h"
#include "db/server/cluster_layout.h"
#include "db/sql_result.h"

#define START_SECONDS 120 /* recovery after a crash counts */
#define STOP_SECONDS 30
#define POLL_MICROSECONDS 10000

struct Cluster {
    char *path;
    int directory;
    int lock;
    GPid dbkeeper;       /* 0 unless this process started it */
    int dbkeeper_stderr; /* its standard error */
};

/* The type of lock that others hold on this byte. */
static short held_by_others(const Cluster *cluster, enum cluster_lock byte)
{
    struct flock lock = cluster_lock(byte, F_WRLCK);
    return fcntl(cluster->lock, F_OFD_GETLK, &lock) == 0 ? lock.l_type : F_UNLCK;
}

static int open_lock(int directory)
{
    int lock = openat(directory, CLUSTER_LOCK, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (lock < 0)
        return errno == EEXIST ? openat(directory, CLUSTER_LOCK, O_RDWR | O_NOFOLLOW | O_CLOEXEC) : -1;
    /* Root must not lock users out of their own directories. */
    struct stat owner;
    if (geteuid() == 0 && (fstat(directory, &owner) < 0 || fchown(lock, owner.st_uid, owner.st_gid) < 0)) {
        close(lock);
        return -1;
    }
    return lock;
}

static void cluster_free(Cluster *cluster)
{
    if (cluster->dbkeeper)
        close(cluster->dbkeeper_stderr);
    if (cluster->lock >= 0)
        close(cluster->lock);
    if (cluster->directory >= 0)
        close(cluster->directory);
    g_free(cluster->path);
    g_free(cluster);
}

Cluster *cluster_join(const char *state_directory, GError **error)
{
    if (!make_directory(state_directory, 0700, error))
        return NULL;
    Cluster *cluster = g_new0(Cluster, 1);
    cluster->path = g_canonicalize_filename(state_directory, NULL);
    cluster->directory = open(state_directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    cluster->lock = cluster->directory < 0 ? -1 : open_lock(cluster->directory);
    /* This waits only while aafl-dbkeeper is stopping the server. */
    struct flock share = cluster_lock(LOCK_OF_USERS, F_RDLCK);
    if (cluster->lock >= 0 && TEMP_FAILURE_RETRY(fcntl(cluster->lock, F_OFD_SETLKW, &share)) == 0)
        return cluster;
    fail_usage(error, "cannot lock the database in %s: %s; run as its owner, or set POSTGRES_DSN", cluster->path,
               g_strerror(errno));
    cluster_free(cluster);
    return NULL;
}

static const char *starting_unit;

void cluster_leave_start_to(const char *unit)
{
    starting_unit = unit;
}

/* This is not a Child, which would die with us: aafl-dbkeeper must stay for the cluster's other users. */
static bool start_dbkeeper(Cluster *cluster, GError **error)
{
    if (starting_unit)
        return fail(error, "the host's database is not running; see systemctl status %s", starting_unit);
    g_autofree char *program = path_of_part(PART_DBKEEPER, error);
    if (!program)
        return false;
    char *argv[] = {program, cluster->path, NULL};
    g_auto(GStrv) env = environment_for_target(NULL); /* it may become another user */
    return g_spawn_async_with_pipes("/", argv, env, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL,
                                    &cluster->dbkeeper, NULL, NULL, &cluster->dbkeeper_stderr, error);
}

/* False, with its error message, if the aafl-dbkeeper that we started has failed. */
static bool reap_dbkeeper(Cluster *cluster, GError **error)
{
    int status = 0;
    if (!cluster->dbkeeper || waitpid(cluster->dbkeeper, &status, WNOHANG) == 0)
        return true;
    char words[2048] = "";
    ssize_t size = read(cluster->dbkeeper_stderr, words, sizeof words - 1);
    close(cluster->dbkeeper_stderr);
    cluster->dbkeeper = 0;
    if (status == 0)
        return true;
    return fail_usage(error, "cannot start the private database in %s: %s", cluster->path,
                      size > 0 ? g_strchomp(words) : "aafl-dbkeeper was killed; try again");
}

PGconn *cluster_connect(Cluster *cluster, GError **error)
{
    g_autofree char *dsn =
        g_strdup_printf("host=/proc/self/fd/%d/" CLUSTER_HOME " " CLUSTER_OPTIONS, cluster->directory);
    bool upgrading = false;
    reap_dbkeeper(cluster, NULL); /* how an earlier server ended is no reason not to start another */
    double deadline = seconds_now() + START_SECONDS;
    for (;; g_usleep(POLL_MICROSECONDS)) {
        if (!reap_dbkeeper(cluster, error))
            return NULL;
        if (held_by_others(cluster, LOCK_OF_SERVER) == F_UNLCK) {
            if (!cluster->dbkeeper && !start_dbkeeper(cluster, error))
                return NULL;
        } else if (PQping(dsn) == PQPING_OK) {
            break;
        } else if (faccessat(cluster->directory, CLUSTER_HOME "/" CLUSTER_UPGRADE, F_OK, 0) == 0) {
            if (!upgrading)
                log_info("moving the database in %s to the new version of PostgreSQL", cluster->path);
            upgrading = true;
            deadline = seconds_now() + START_SECONDS;
        }
        if (seconds_now() > deadline) {
            fail(error, "the private database did not start in %d s; see %s/" CLUSTER_HOME "/log", START_SECONDS,
                 cluster->path);
            return NULL;
        }
    }
    g_autoptr(PGconn) connection = PQconnectdb(dsn);
    if (PQstatus(connection) == CONNECTION_OK)
        return g_steal_pointer(&connection);
    fail_database(error, connection, "cannot connect to the private database");
    return NULL;
}

void cluster_leave(Cluster *cluster)
{
    if (!cluster)
        return;
    struct flock release = cluster_lock(LOCK_OF_USERS, F_UNLCK);
    fcntl(cluster->lock, F_OFD_SETLK, &release);
    double deadline = seconds_now() + STOP_SECONDS;
    while (held_by_others(cluster, LOCK_OF_USERS) != F_RDLCK && seconds_now() < deadline) {
        reap_dbkeeper(cluster, NULL);
        if (!cluster->dbkeeper && held_by_others(cluster, LOCK_OF_SERVER) == F_UNLCK)
            break;
        g_usleep(POLL_MICROSECONDS);
    }
    cluster_free(cluster);
}

bool cluster_is_in(const Cluster *cluster, const char *state_directory)
{
    struct stat ours, other;
    return fstat(cluster->directory, &ours) == 0 && stat(state_directory, &other) == 0 && ours.st_dev == other.st_dev &&
           ours.st_ino == other.st_ino;
}
