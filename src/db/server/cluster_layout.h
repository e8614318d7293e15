/*
 * What the users of a private cluster and aafl-dbkeeper agree on.
 *
 * Both reach the cluster as /proc/self/fd/N. That path is short enough for a socket, needs no quoting, and serves an
 * account that may not pass through the directories above, as when root fuzzes in /root.
 */
#pragma once

#include <fcntl.h>

#define CLUSTER_LOCK "lock"      /* in the state directory */
#define CLUSTER_HOME "postgres"  /* likewise; holds the data, the log and the socket */
#define STATE_FILE_CACHE "files" /* likewise; a solver's copies of stored files */
#define CLUSTER_ROLE "aafl"
#define CLUSTER_PORT "5432"
#define CLUSTER_UPGRADE "upgrade" /* in the home, while the data moves to another version */

/* All of a connection string but its host. The empty values keep out PG* variables that are meant for another server.
 */
#define CLUSTER_OPTIONS                                                                                                \
    "port=" CLUSTER_PORT " user=" CLUSTER_ROLE " dbname=postgres"                                                      \
    " hostaddr='' options='' requirepeer='' sslmode=disable gssencmode=disable channel_binding=disable"                \
    " target_session_attrs=any connect_timeout=10 application_name=" PACKAGE_NAME

/* Bytes of the lock file. The kernel drops these locks however a process ends. */
enum cluster_lock {
    LOCK_OF_USERS,  /* each user shares it; when aafl-dbkeeper gets it for itself, it stops the server */
    LOCK_OF_SERVER, /* held by aafl-dbkeeper and inherited by every process of PostgreSQL */
};

static inline struct flock cluster_lock(enum cluster_lock byte, short type)
{
    return (struct flock){.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
}
