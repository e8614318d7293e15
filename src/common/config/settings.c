#include "common/config/settings.h"

#include <string.h>

#include "common/base/error.h"
#include "common/base/installed_paths.h"
#include "common/base/lists.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/config/key_files.h"

/* Set by settings_environment() to the parent's working directory. */
#define INHERITED_VARIABLE "AAFL_SETTINGS_FROM"
#define DOTENV_PATH "./.env"

typedef struct {
    char *text;
    double number;
    bool set;     /* by the user */
    bool decided; /* lower layers no longer count */
} Value;

enum dotenv_use { DOTENV_UNUSED, DOTENV_TAKEN, DOTENV_IGNORED };

struct Settings {
    Value values[SETTING_COUNT];
    enum dotenv_use dotenv[SETTING_COUNT];
};

/* Checks the text, and takes it unless a higher layer gave one. */
static bool offer(Settings *settings, enum setting key, const char *text, const char *what, const char *directory,
                  GError **error)
{
    double number = 0;
    if (!setting_parse(key, text, what, &number, error))
        return false;
    Value *value = &settings->values[key];
    if (!value->decided) {
        char *kept = setting_table[key].kind == KIND_PATH ? config_resolve_path(text, directory) : g_strdup(text);
        *value = (Value){.text = kept, .number = number, .set = true, .decided = true};
    }
    return true;
}

static bool take_flags(Settings *settings, char *const *flags, GError **error)
{
    for (enum setting key = 0; flags && key < SETTING_COUNT; key++) {
        if (!flags[key])
            continue;
        g_autofree char *what = g_strdup_printf("%s (%s)", setting_table[key].flag ? setting_table[key].flag : "--set",
                                                setting_table[key].name);
        if (*flags[key] && !offer(settings, key, flags[key], what, NULL, error))
            return false;
        settings->values[key].decided = true; /* so --set KEY= brings the default back */
    }
    return true;
}

static bool take_environment(Settings *settings, GError **error)
{
    for (enum setting key = 0; key < SETTING_COUNT; key++) {
        const char *text = g_getenv(setting_table[key].name);
        g_autofree char *what = g_strdup_printf("%s in the environment", setting_table[key].name);
        if (text && *text && !settings->values[key].decided && !offer(settings, key, text, what, NULL, error))
            return false;
    }
    return true;
}

static bool take_credentials(Settings *settings, GError **error)
{
    const char *directory = g_getenv("CREDENTIALS_DIRECTORY");
    for (enum setting key = 0; directory && key < SETTING_COUNT; key++) {
        g_autofree char *path = g_build_filename(directory, setting_table[key].name, NULL);
        if (!setting_table[key].secret || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
            continue;
        g_autofree char *text = config_read_file(path, error);
        if (!text || (*g_strstrip(text) && !offer(settings, key, text, path, NULL, error)))
            return false;
    }
    return true;
}

/* A file that is `shared` with other programs can be wrong only in a value that we would use. */
static bool take_assignment(Settings *settings, const Assignment *assignment, bool shared, GError **error)
{
    enum setting key = 0;
    if (shared && (!setting_named(assignment->key, &key) || settings->values[key].decided))
        return true;
    if (assignment->problem)
        return fail_usage(error, "%s: %s", assignment->origin, assignment->problem);
    if (!setting_find(assignment->key, assignment->origin, &key, error))
        return false;
    g_autofree char *what = g_strdup_printf("%s: %s", assignment->origin, setting_table[key].name);
    return !*assignment->value || offer(settings, key, assignment->value, what, assignment->directory, error);
}

/* This goes backwards, since the later of two assignments wins. */
static bool take_assignments(Settings *settings, const GPtrArray *assignments, bool shared, GError **error)
{
    for (guint i = assignments ? assignments->len : 0; i > 0; i--)
        if (!take_assignment(settings, assignments->pdata[i - 1], shared, error))
            return false;
    return true;
}

/* Empty if there is no such file. A directory named .env is a Python environment. */
static GPtrArray *read_assignments(const char *path, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return assignments_new();
    g_autofree char *text = config_read_file(path, error);
    return text ? assignments_parse(text, path) : NULL;
}

/* A layer below the env file may name it. */
static bool take_env_file_name(Settings *settings, const GPtrArray *assignments, GError **error)
{
    for (guint i = assignments ? assignments->len : 0; i > 0; i--) {
        const Assignment *assignment = assignments->pdata[i - 1];
        if (g_ascii_strcasecmp(assignment->key, setting_table[SETTING_AAFL_ENV_FILE].name) == 0 &&
            !take_assignment(settings, assignment, false, error))
            return false;
    }
    return true;
}

static bool take_env_file(Settings *settings, GError **error)
{
    const char *path = settings_text(settings, SETTING_AAFL_ENV_FILE);
    if (!path)
        return true;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return fail_usage(error, "--env-file (AAFL_ENV_FILE) names %s, which is no regular file; check its path", path);
    g_autoptr(GPtrArray) assignments = read_assignments(path, error);
    return assignments && key_file_check(path, assignments, error) &&
           take_assignments(settings, assignments, true, error);
}

static bool take_files(Settings *settings, const GPtrArray *arena, GError **error)
{
    g_autofree char *path = path_of_configuration("aafl.conf");
    g_autoptr(GPtrArray) system = read_assignments(path, error);
    return system && key_file_check(path, system, error) && take_env_file_name(settings, arena, error) &&
           take_env_file_name(settings, system, error) && take_env_file(settings, error) &&
           take_assignments(settings, arena, false, error) && take_assignments(settings, system, false, error);
}

/* YAML writers turn `off` into `false`. */
static bool means_off(const char *model)
{
    return text_matches(model, "(?i)\\A\\s*(off|no|none|false)\\s*\\z");
}

/* What a project forbids must not depend on the environment that it happens to be started from. */
static void take_restrictions(Settings *settings, char *const *flags, const GPtrArray *arena)
{
    each_of (const Assignment, assignment, arena) {
        enum setting key = 0;
        if (!setting_named(assignment->key, &key) || !*assignment->value)
            continue;
        Value *value = &settings->values[key];
        double number = 0;
        bool lower = key == SETTING_LLM_CEILING_USD && !(flags && flags[key]) &&
                     setting_parse(key, assignment->value, "", &number, NULL) && number < value->number;
        if (lower || (key == SETTING_LLM_MODEL_NAME && means_off(assignment->value))) {
            g_clear_pointer(&value->text, g_free);
            value->decided = false;
            offer(settings, key, assignment->value, assignment->origin, NULL, NULL);
        }
    }
}

static void take_defaults(Settings *settings, const char *directory)
{
    for (enum setting key = 0; key < SETTING_COUNT; key++) {
        Value *value = &settings->values[key];
        if (value->set || !setting_table[key].fallback)
            continue;
        value->decided = false;
        offer(settings, key, setting_table[key].fallback, setting_table[key].name, directory, NULL);
        value->set = false;
    }
}

/* Whether the new value spends, sends, exposes and deletes no more than the present one, and hides no warning. */
static bool is_safer(enum setting key, const char *text, double number, const Value *present)
{
    switch (key) {
    case SETTING_RETENTION_TIME:
        return number == 0 || (present->number > 0 && number >= present->number);
    case SETTING_LOG_LEVEL:
        return number <= LEVEL_WARNING;
    case SETTING_AAFL_SANDBOX:
        return number != 0;
    case SETTING_LLM_MODEL_NAME:
        return means_off(text);
    case SETTING_LLM_CEILING_USD:
        return number <= present->number;
    default:
        return false;
    }
}

static bool take_dotenv_value(Settings *settings, enum setting key, const Assignment *assignment, GError **error)
{
    settings->dotenv[key] = DOTENV_IGNORED;
    if (setting_table[key].dotenv == DOTENV_NEVER)
        return true;
    if (assignment->problem)
        return fail_usage(error, "%s: %s", assignment->origin, assignment->problem);
    g_autofree char *what = g_strdup_printf("%s: %s", assignment->origin, setting_table[key].name);
    /* An error that quoted the value would let the file print any of the user's variables. */
    bool is_quotable = !strstr(assignment->literal, ASSIGNMENT_HOLE);
    double number = 0;
    if (!setting_parse(key, assignment->value, what, &number, is_quotable ? error : NULL))
        return !is_quotable && fail_usage(error, "%s is not valid with its variables expanded; check them", what);
    Value *value = &settings->values[key];
    if ((setting_table[key].dotenv == DOTENV_LIMITS && !is_safer(key, assignment->value, number, value)) ||
        (setting_table[key].kind == KIND_TEXT && !is_quotable))
        return true;
    settings->dotenv[key] = DOTENV_TAKEN;
    g_free(value->text);
    *value = (Value){.text = g_strdup(assignment->value), .number = number, .set = true, .decided = true};
    return true;
}

/* It is read last, to compare its values with those that they replace. `above` has only the layers that outrank it. */
static bool take_dotenv(Settings *settings, const Settings *above, GError **error)
{
    g_autoptr(GPtrArray) assignments = read_assignments(DOTENV_PATH, error);
    for (guint i = assignments ? assignments->len : 0; i > 0; i--) {
        const Assignment *assignment = assignments->pdata[i - 1];
        enum setting key = 0;
        if (setting_named(assignment->key, &key) && !above->values[key].decided &&
            settings->dotenv[key] == DOTENV_UNUSED && (assignment->problem || *assignment->value) &&
            !take_dotenv_value(settings, key, assignment, error))
            return false;
    }
    return assignments != NULL;
}

static Settings *load(char *const *flags, const GPtrArray *arena, bool reads_dotenv, GError **error)
{
    const char *inherited = g_getenv(INHERITED_VARIABLE);
    g_autoptr(Settings) settings = g_new0(Settings, 1);
    if (!take_flags(settings, flags, error) || !take_environment(settings, error) ||
        (!inherited && !take_credentials(settings, error)))
        return NULL;
    const Settings above = *settings;
    if (!inherited && !take_files(settings, arena, error))
        return NULL;
    take_restrictions(settings, flags, arena);
    take_defaults(settings, inherited);
    if (reads_dotenv && !inherited && !settings_is_set(settings, SETTING_AAFL_ENV_FILE) &&
        !take_dotenv(settings, &above, error))
        return NULL;
    return g_steal_pointer(&settings);
}

Settings *settings_load(char *const *flags, const GPtrArray *arena, GError **error)
{
    return load(flags, arena, true, error);
}

Settings *settings_load_for_service(char *const *flags, const GPtrArray *arena, GError **error)
{
    return load(flags, arena, false, error);
}

void settings_swap(Settings *settings, Settings *other, enum setting key)
{
    Value value = settings->values[key];
    settings->values[key] = other->values[key];
    other->values[key] = value;
}

void settings_free(Settings *settings)
{
    for (enum setting key = 0; settings && key < SETTING_COUNT; key++)
        g_free(settings->values[key].text);
    g_free(settings);
}

const char *settings_text(const Settings *settings, enum setting key)
{
    return settings->values[key].text;
}

double settings_number(const Settings *settings, enum setting key)
{
    return settings->values[key].number;
}

bool settings_switch(const Settings *settings, enum setting key)
{
    return settings->values[key].number != 0;
}

bool settings_is_set(const Settings *settings, enum setting key)
{
    return settings->values[key].set;
}

const char *settings_template_directory(const Settings *settings)
{
    const char *own = settings_text(settings, SETTING_AAFL_TEMPLATE_DIR);
    return own ? own : settings_text(settings, SETTING_AAFL_STATE_DIR);
}

double settings_llm_ceiling(const Settings *settings)
{
    return settings_number(settings, SETTING_LLM_CEILING_USD);
}

bool settings_forbid_llm(const Settings *settings)
{
    return means_off(settings_text(settings, SETTING_LLM_MODEL_NAME));
}

char **settings_named_variables(const Settings *settings)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    const char *list = settings_text(settings, SETTING_TARGET_ENV_NAMES);
    g_auto(GStrv) words = g_strsplit_set(list ? list : "", ",: \t\n", -1);
    for (char **word = words; *word; word++)
        if (**word)
            g_strv_builder_add(names, *word);
    return g_strv_builder_end(names);
}

static char *dotenv_names(const Settings *settings, enum dotenv_use use)
{
    GString *names = g_string_new(NULL);
    for (enum setting key = 0; key < SETTING_COUNT; key++)
        if (settings->dotenv[key] == use)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", setting_table[key].name);
    return g_string_free(names, false);
}

void settings_log_dotenv(const Settings *settings)
{
    g_autofree char *taken = dotenv_names(settings, DOTENV_TAKEN), *ignored = dotenv_names(settings, DOTENV_IGNORED);
    if (*taken)
        log_info("read %s from " DOTENV_PATH, taken);
    if (*ignored)
        log_warning("ignored %s in " DOTENV_PATH
                    ", since you did not name that file; if you trust it, add --env-file .env",
                    ignored);
}

bool settings_start_log(const Settings *settings, GError **error)
{
    return log_setup((enum log_level)settings_number(settings, SETTING_LOG_LEVEL),
                     settings_text(settings, SETTING_LOG_DIR), error);
}

char **settings_environment(const Settings *settings)
{
    g_autofree char *directory = g_get_current_dir();
    char **env = g_environ_setenv(g_get_environ(), INHERITED_VARIABLE, directory, FALSE);
    for (enum setting key = 0; key < SETTING_COUNT; key++) {
        const Value *value = &settings->values[key];
        env = value->set ? g_environ_setenv(env, setting_table[key].name, value->text, TRUE)
                         : g_environ_unsetenv(env, setting_table[key].name);
    }
    return env;
}

char **environment_without_secrets(void)
{
    char **env = g_environ_unsetenv(g_get_environ(), "AAFL_SETTINGS_FROM");
    for (enum setting key = 0; key < SETTING_COUNT; key++)
        if (setting_is_secret(key))
            env = g_environ_unsetenv(env, setting_name(key));
    return env;
}
