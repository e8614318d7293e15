#include "db/server/server_account.h"

#include <errno.h>
#include <fts.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/installed_paths.h"
#include "db/server/cluster_layout.h"

#define NOBODY 65534

/* The file is named by its descriptor, since the path may hold a space or be closed to the account. */
static bool open_passwd_module(ServerAccount *account, GError **error)
{
    g_autofree char *path = path_of_part(PART_PASSWD, error);
    if (!path)
        return false;
    int module = open(path, O_RDONLY);
    if (module < 0)
        return fail_errno(error, "cannot open %s", path);
    account->preload = g_strdup_printf("LD_PRELOAD=/proc/self/fd/%d", module);
    return true;
}

static bool choose_account(ServerAccount *account, const struct stat *state, GError **error)
{
    uid_t uid = geteuid() ? geteuid() : state->st_uid;
    const struct passwd *entry = uid ? getpwuid(uid) : getpwnam("postgres");
    if (!entry && !uid)
        entry = getpwuid(uid = NOBODY);
    account->uid = entry ? entry->pw_uid : uid;
    account->gid = entry ? entry->pw_gid : state->st_gid ? state->st_gid : NOBODY;
    account->name = g_strdup(entry ? entry->pw_name : CLUSTER_ROLE);
    return entry || open_passwd_module(account, error);
}

static bool give_up_root(const ServerAccount *account, GError **error)
{
    if (geteuid() == 0 && (setgroups(0, NULL) < 0 || setgid(account->gid) < 0 || setuid(account->uid) < 0))
        return fail(error, "cannot become user %u: %s; run aafl as an ordinary user, or set POSTGRES_DSN", account->uid,
                    g_strerror(errno));
    return true;
}

/*
 * What root has made, copied or checked out belongs to root, be it the whole home or some files in it. Unlike nftw(),
 * fts notices when the account swaps a directory for a link during the walk.
 */
static bool give_home(const ServerAccount *account, GError **error)
{
    FTS *tree = fts_open((char *[]){".", NULL}, FTS_PHYSICAL | FTS_XDEV, NULL);
    int cause = tree ? 0 : errno;
    for (const FTSENT *file; !cause && (file = fts_read(tree));)
        if (file->fts_info != FTS_D && file->fts_info != FTS_NS && file->fts_statp->st_uid != account->uid &&
            lchown(file->fts_accpath, account->uid, account->gid) < 0)
            cause = errno;
    if (tree)
        fts_close(tree);
    return !cause || fail(error, "cannot give its files to user %u: %s; use a local file system, or set POSTGRES_DSN",
                          account->uid, g_strerror(cause));
}

bool account_enter_home(ServerAccount *account, GError **error)
{
    struct stat state;
    if (stat(".", &state) < 0)
        return fail_errno(error, "cannot examine it");
    /* In a user's directory, root does nothing with its own rights. */
    if (!choose_account(account, &state, error) || (state.st_uid != 0 && !give_up_root(account, error)))
        return false;
    if ((mkdir(CLUSTER_HOME, 0700) < 0 && errno != EEXIST) || chmod(CLUSTER_HOME, 0700) < 0 || chdir(CLUSTER_HOME) < 0)
        return fail(error,
                    "cannot use its directory " CLUSTER_HOME " as user %u: %s; give it to that user with chown -R",
                    account->uid, g_strerror(errno));
    return geteuid() != 0 || (give_home(account, error) && give_up_root(account, error));
}
