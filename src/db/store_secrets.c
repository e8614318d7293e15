#include "db/store_secrets.h"

#include <libpq-fe.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/installed_paths.h"
#include "common/spawn/isolation.h"
#include "db/server/cluster_layout.h"

#define ARENA_VARIABLE "AAFL_ARENA_FILE"

static void hide_in(const char *directory, const char *name)
{
    g_autofree char *path = path_join(directory, name);
    isolation_hide(path);
}

void secrets_hide_cluster(const char *state_directory)
{
    hide_in(state_directory, CLUSTER_HOME);
}

void secrets_hide_arena(const char *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    if (g_file_test(absolute, G_FILE_TEST_IS_REGULAR))
        g_setenv(ARENA_VARIABLE, absolute, true);
}

/* The files are hidden one by one, since seeds and programs may lie beside an arena file. */
static void hide_configuration(void)
{
    g_autofree char *settings = path_of_configuration("aafl.conf"), *arenas = path_of_configuration("arenas.d");
    isolation_hide(settings);
    g_autoptr(GDir) entries = g_dir_open(arenas, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (g_str_has_suffix(name, ".yaml"))
            hide_in(arenas, name);
    if (g_file_test(".env", G_FILE_TEST_IS_REGULAR))
        isolation_hide(".env");
    isolation_hide(g_getenv(ARENA_VARIABLE));
    isolation_hide(g_getenv("CREDENTIALS_DIRECTORY"));
    isolation_hide("/run/credentials");
    isolation_hide("/etc/credstore");
}

/* The DSN's value, or else that of libpq's variable. */
static const char *option_value(const PQconninfoOption *options, const char *keyword, const char *variable)
{
    for (; options && options->keyword; options++)
        if (g_str_equal(options->keyword, keyword) && options->val)
            return options->val;
    return g_getenv(variable);
}

/* A server may admit whoever comes through its socket under our user id. */
static void hide_shared_database(const char *dsn)
{
    hide_in(g_get_home_dir(), ".pgpass");
    hide_in(g_get_home_dir(), ".pg_service.conf");
    hide_in(g_get_home_dir(), ".postgresql");
    isolation_hide(g_getenv("PGSERVICEFILE"));
    isolation_hide("/run/postgresql");
    PQconninfoOption *options = PQconninfoParse(dsn, NULL);
    isolation_hide(option_value(options, "passfile", "PGPASSFILE"));
    isolation_hide(option_value(options, "sslkey", "PGSSLKEY"));
    const char *host = option_value(options, "host", "PGHOST"), *port = option_value(options, "port", "PGPORT");
    g_autofree char *socket = g_strconcat(".s.PGSQL.", port && *port ? port : CLUSTER_PORT, NULL);
    if (host && g_path_is_absolute(host))
        hide_in(host, socket);
    PQconninfoFree(options);
}

void secrets_hide(const Settings *settings)
{
    isolation_enable(settings_switch(settings, SETTING_AAFL_SANDBOX));
    hide_configuration();
    isolation_hide(settings_text(settings, SETTING_AAFL_ENV_FILE));
    if (settings_text(settings, SETTING_POSTGRES_DSN))
        hide_shared_database(settings_text(settings, SETTING_POSTGRES_DSN));
    secrets_hide_cluster(settings_text(settings, SETTING_AAFL_STATE_DIR));
    secrets_hide_cluster(settings_template_directory(settings));
    hide_in(settings_text(settings, SETTING_AAFL_STATE_DIR), STATE_FILE_CACHE);
}

const char *secrets_to_protect(const Settings *settings)
{
    for (enum setting key = 0; key < SETTING_COUNT; key++)
        if (setting_is_secret(key) && settings_is_set(settings, key))
            return setting_name(key);
    return NULL;
}

bool secrets_check_isolation(const Settings *settings, GError **error)
{
    const char *secret = secrets_to_protect(settings);
    g_autoptr(GError) cause = NULL;
    return !secret || !settings_switch(settings, SETTING_AAFL_SANDBOX) || isolation_check(&cause) ||
           fail_usage(error, "%s; or run without %s", cause->message, secret);
}

/* What goes wrong here shows when the directory is used. */
static void reserve(const char *state, const char *name)
{
    g_autofree char *home = path_join(state, name);
    struct stat owner;
    if (!make_directory(state, 0700, NULL) || stat(state, &owner) < 0 || mkdir(home, 0700) < 0)
        return;
    /* Root must not lock users out of their own directories. */
    if (geteuid() == 0 && lchown(home, owner.st_uid, owner.st_gid) < 0)
        rmdir(home);
}

void secrets_reserve_cluster(const Settings *settings)
{
    if (settings_text(settings, SETTING_POSTGRES_DSN)) {
        reserve(settings_text(settings, SETTING_AAFL_STATE_DIR), STATE_FILE_CACHE);
        return;
    }
    reserve(settings_text(settings, SETTING_AAFL_STATE_DIR), CLUSTER_HOME);
    if (settings_switch(settings, SETTING_CARM_HARVEST))
        reserve(settings_template_directory(settings), CLUSTER_HOME);
}
