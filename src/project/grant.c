#include "project/grant.h"

#include <pwd.h>
#include <sys/stat.h>

#include "afl/instance.h"
#include "base/error.h"
#include "base/files.h"
#include "base/lists.h"
#include "base/text.h"
#include "project/units.h"

#define DROP_IN "aafl-grant.conf"

static const char for_anyone[] = "# Written by aafl grant. Remove this file to take it back.\n"
                                 "[Service]\n"
                                 "ProtectHome=no\n"
                                 "# It would remove the shared memory of that user's own fuzzers.\n"
                                 "RemoveIPC=no\n";
static const char for_user[] = "# That user could read the host's keys.\n"
                               "LoadCredential=\n";
static const char for_root[] = "# For the host's database, afl-fuzz's environment, and a user namespace.\n"
                               "CapabilityBoundingSet=CAP_DAC_OVERRIDE CAP_SYS_PTRACE CAP_SETFCAP\n"
                               "PrivateUsers=no\n";

static char *drop_in_of(const char *unit)
{
    return g_strconcat("/etc/systemd/system/", unit, ".d/" DROP_IN, NULL);
}

/* Whoever owns an instance says which program is run. */
static bool check_instances(const char *output, uid_t owner, GError **error)
{
    g_auto(GStrv) instances = afl_instances(output);
    struct stat status;
    for (char **instance = instances; *instance; instance++)
        if (lstat(*instance, &status) == 0 && status.st_uid != owner)
            return fail_usage(error,
                              "%s and %s belong to different users; give the whole campaign to one with chown -R",
                              output, *instance);
    return true;
}

bool grant_check(const char *project, const char *output, uid_t user, GError **error)
{
    uid_t owner = user;
    project_find_owner(output, &owner);
    if (owner == user)
        return check_instances(output, owner, error);
    const struct passwd *account = getpwuid(owner);
    return fail_usage(error, "%s belongs to %s, and AFL++ lets nobody else read its files; as root, run: aafl grant %s",
                      output, account ? account->pw_name : "another user", project);
}

char *grant_user(const char *project)
{
    g_autofree char *unit = unit_of_work(project, ROLE_ATTACH), *path = drop_in_of(unit);
    g_autofree char *text = read_text(path, CONFIG_MAX_FILE_BYTES);
    char *user = text ? text_capture(text, "^User=(.+)$") : NULL;
    return user ? user : g_strdup(PROJECT_USER);
}

static char *owner_of_campaign(const char *output, GError **error)
{
    g_auto(GStrv) instances = afl_instances(output);
    uid_t owner = 0;
    if (!instances[0] || !project_find_owner(output, &owner)) {
        fail_usage(error, "%s holds no AFL++ campaign; start afl-fuzz first, or correct output:", output);
        return NULL;
    }
    if (!check_instances(output, owner, error))
        return NULL;
    const struct passwd *account = getpwuid(owner);
    if (!account)
        fail_usage(error, "%s belongs to the user id %u, which has no account; add one", output, owner);
    return account ? g_strdup(account->pw_name) : NULL;
}

char *grant_write(const char *project, const char *output, GError **error)
{
    g_autofree char *user = owner_of_campaign(output, error);
    if (!user)
        return NULL;
    const char *own = g_str_equal(user, "root") ? for_root : g_str_equal(user, PROJECT_USER) ? "" : for_user;
    bool is_in_tmp = path_within(output, "/tmp") || path_within(output, "/var/tmp");
    g_autofree char *text = g_strconcat(for_anyone, own, is_in_tmp ? "PrivateTmp=no\n" : "", "User=", user, "\n", NULL);
    g_autofree char *watcher = unit_of_work(project, ROLE_ATTACH), *solver = unit_of_solver(project, ROLE_ATTACH);
    for (char **unit = WORDS(watcher, solver); *unit; unit++) {
        g_autofree char *path = drop_in_of(*unit), *directory = g_path_get_dirname(path);
        if (!make_directory(directory, 0755, error) || !write_text(path, text, error))
            return NULL;
    }
    return g_steal_pointer(&user);
}
