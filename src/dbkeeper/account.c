#include "dbkeeper/account.h"

#include <errno.h>
#include <ftw.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "store/cluster_layout.h"

static const struct passwd *account; /* nftw() passes no data */

static bool choose_account(uid_t owner, GError **error)
{
    uid_t uid = geteuid() ? geteuid() : owner;
    if (uid)
        account = getpwuid(uid);
    else if (!(account = getpwnam("postgres")))
        account = getpwnam("nobody");
    if (!account && uid)
        return fail(error, "PostgreSQL needs user id %u to be in /etc/passwd; add it, or set POSTGRES_DSN", uid);
    if (!account)
        return fail(error, "PostgreSQL cannot run as root; add a user named postgres, or set POSTGRES_DSN");
    return true;
}

static bool give_up_root(GError **error)
{
    if (geteuid() == 0 && (setgroups(0, NULL) < 0 || setgid(account->pw_gid) < 0 || setuid(account->pw_uid) < 0))
        return fail(error, "cannot become %s: %s; run aafl as an ordinary user, or set POSTGRES_DSN", account->pw_name,
                    g_strerror(errno));
    return true;
}

static int give_file(const char *path, G_GNUC_UNUSED const struct stat *status, G_GNUC_UNUSED int type,
                     G_GNUC_UNUSED struct FTW *place)
{
    return lchown(path, account->pw_uid, account->pw_gid);
}

/* A home that is new, or that root has copied, belongs to root. It changes hands last, so this resumes after a crash.
 */
static bool give_home(GError **error)
{
    struct stat home;
    if (stat(".", &home) == 0 && home.st_uid == account->pw_uid)
        return true;
    if (nftw(".", give_file, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) == 0)
        return true;
    return fail(error, "cannot give its files to %s: %s; use a local file system, or set POSTGRES_DSN",
                account->pw_name, g_strerror(errno));
}

char *account_enter_home(GError **error)
{
    struct stat state;
    if (stat(".", &state) < 0) {
        fail_errno(error, "cannot examine it");
        return NULL;
    }
    /* In a user's directory, root does nothing with its own rights. */
    if (!choose_account(state.st_uid, error) || (state.st_uid != 0 && !give_up_root(error)))
        return NULL;
    if ((mkdir(CLUSTER_HOME, 0700) < 0 && errno != EEXIST) || chmod(CLUSTER_HOME, 0700) < 0 ||
        chdir(CLUSTER_HOME) < 0) {
        fail(error, "cannot use its directory " CLUSTER_HOME " as %s: %s; give it to that user with chown -R",
             account->pw_name, g_strerror(errno));
        return NULL;
    }
    if (geteuid() == 0 && (!give_home(error) || !give_up_root(error)))
        return NULL;
    return g_strdup(account->pw_name);
}
