/*
 * aafl-passwd.so: preloaded into PostgreSQL's programs under a user id that has no name, as with docker --user. initdb
 * refuses such a user, and the server knows its clients by name.
 */
#include <pwd.h>
#include <unistd.h>

#include "db/server/cluster_layout.h"

static struct passwd *look_up(uid_t uid, struct passwd *entry)
{
    *entry = (struct passwd){.pw_name = uid ? CLUSTER_ROLE : "root",
                             .pw_passwd = "x",
                             .pw_uid = uid,
                             .pw_gid = uid ? getegid() : 0,
                             .pw_gecos = "",
                             .pw_dir = "/",
                             .pw_shell = "/bin/sh"};
    return uid == 0 || uid == geteuid() ? entry : NULL;
}

struct passwd *getpwuid(uid_t uid)
{
    static struct passwd entry;
    return look_up(uid, &entry);
}

/* The strings are constant, so they need no buffer. */
int getpwuid_r(uid_t uid, struct passwd *resultbuf, char *buffer, size_t buflen, struct passwd **result)
{
    (void)buffer;
    (void)buflen;
    *result = look_up(uid, resultbuf);
    return 0;
}
