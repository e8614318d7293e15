#include "common/config/key_files.h"

#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/lists.h"
#include "common/base/text.h"

#define KEY_PATTERN "[^\\s" ASSIGNMENT_HOLE "]"
#define PASSWORD_PATTERN                                                                                               \
    "password\\s*=\\s*'?[^\\s'" ASSIGNMENT_HOLE "]|://[^/@:]*:[^/@]*[^/@" ASSIGNMENT_HOLE "][^/@]*@"

bool setting_value_is_secret(enum setting key, const char *value)
{
    return setting_is_secret(key) && text_matches(value, key == SETTING_POSTGRES_DSN ? PASSWORD_PATTERN : KEY_PATTERN);
}

/* A service reads a file of root's through a group that is named after its user. In a container, a user's own group
 * may have no entry. */
static bool is_group_of_one_user(gid_t id)
{
    const struct group *group = getgrgid(id);
    const struct passwd *user = group ? getpwnam(group->gr_name) : NULL;
    return group ? user && user->pw_gid == id : id == getegid();
}

static bool others_can_read(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           (status.st_mode & S_IROTH || (status.st_mode & S_IRGRP && !is_group_of_one_user(status.st_gid)));
}

bool key_file_check(const char *path, const GPtrArray *assignments, GError **error)
{
    each_of (const Assignment, assignment, others_can_read(path) ? assignments : NULL) {
        enum setting key = 0;
        if (!setting_named(assignment->key, &key) || !setting_value_is_secret(key, assignment->literal))
            continue;
        g_autofree char *quoted = g_shell_quote(path);
        return fail_usage(error,
                          "%s: %s is a secret, and other users can read this file; run chmod 600 %s or, for a "
                          "service, move it to /etc/credstore/aafl.%s",
                          assignment->origin, setting_name(key), quoted, setting_name(key));
    }
    return true;
}
