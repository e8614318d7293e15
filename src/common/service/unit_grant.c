#include "common/service/unit_grant.h"

#include <pwd.h>
#include <string.h>
#include <sys/stat.h>

#include "campaign/afl/afl_instance.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/text.h"
#include "common/service/systemd_units.h"
#include "db/store.h"

#define DROP_IN "aafl-grant.conf"

static const char for_anyone[] = "# Written by aafl grant. Remove this file to take it back.\n"
                                 "[Service]\n"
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

/* Quotes the path as one word of a unit file. */
static void add_line(GString *text, const char *key, const char *prefix, const char *path)
{
    g_string_append_printf(text, "%s=\"%s", key, prefix);
    for (; *path; path++)
        g_string_append_printf(text, "%s%c", *path == '%' ? "%" : strchr("\\\"", *path) ? "\\" : "", *path);
    g_string_append(text, "\"\n");
}

/* The fuzzers of patched binaries may write wherever the campaign's own do. A solver needs much less. */
static char *places_of_solver(const char *output, const Settings *settings, GError **error)
{
    const char *logs = settings_text(settings, SETTING_LOG_DIR);
    if (text_matches(output, "[\\x01-\\x1f]") || (logs && text_matches(logs, "[\\x01-\\x1f]"))) {
        fail_usage(error, "a unit cannot name a path with a control character; rename %s, or LOG_DIR", output);
        return NULL;
    }
    GString *text =
        g_string_new(path_within(output, "/tmp") || path_within(output, "/var/tmp") ? "PrivateTmp=no\n" : "");
    g_autofree char *cache = project_cache_beside(output);
    add_line(text, "Environment", "XDG_CACHE_HOME=", cache);
    add_line(text, "ReadWritePaths", "-", output);
    if (logs)
        add_line(text, "ReadWritePaths", "-", logs);
    return g_string_free(text, false);
}

/* Takes `unit`. */
static bool write_drop_in(char *unit, const char *user, const char *places, GError **error)
{
    g_autofree char *name = unit, *path = drop_in_of(name), *directory = g_path_get_dirname(path);
    const char *own = g_str_equal(user, "root") ? for_root : g_str_equal(user, PROJECT_USER) ? "" : for_user;
    g_autofree char *text = g_strconcat(for_anyone, own, "User=", user, "\n", places, NULL);
    return make_directory(directory, 0755, error) && write_text(path, text, error);
}

char *grant_write(const char *project, const Settings *settings, GError **error)
{
    g_autofree char *output = project_output(settings), *user = owner_of_campaign(output, error);
    g_autofree char *places = user ? places_of_solver(output, settings, error) : NULL;
    return places && write_drop_in(unit_of_work(project, ROLE_ATTACH), user, "ProtectHome=no\n", error) &&
                   write_drop_in(unit_of_solver(project, ROLE_ATTACH), user, places, error)
               ? g_steal_pointer(&user)
               : NULL;
}
