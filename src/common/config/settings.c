#include "common/config/settings.h"

#include <math.h>
#include <string.h>

#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/installed_paths.h"
#include "common/base/lists.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/config/architectures.h"

/* Set by settings_environment() to the parent's working directory. */
#define INHERITED_VARIABLE "AAFL_SETTINGS_FROM"
#define MAX_COUNT 1000000000

enum kind {
    KIND_TEXT,
    KIND_PATH,
    KIND_COMMAND,
    KIND_COUNT,
    KIND_REAL,
    KIND_DURATION,
    KIND_LEVEL,
    KIND_SWITCH,
    KIND_ARCHITECTURE
};

static const struct definition {
    const char *name;
    enum kind kind;
    bool secret; /* may be a credential of the service */
    const char *fallback;
    double least, most; /* a `most` of 0 is MAX_COUNT */
    const char *flag;
} table[SETTING_COUNT] = {
    [SETTING_AFL_OUTPUT_DIR] = {"AFL_OUTPUT_DIR", KIND_PATH, .fallback = "./afl_output", .flag = "-o"},
    [SETTING_AFL_SYNC_DIR] = {"AFL_SYNC_DIR", KIND_PATH, .flag = "--sync-dir"},
    [SETTING_MIN_STALL_CYCLES] = {"MIN_STALL_CYCLES", KIND_COUNT, .fallback = "50", .least = 1},
    [SETTING_MIN_STALL_TIME_SECONDS] = {"MIN_STALL_TIME_SECONDS", KIND_DURATION, .fallback = "0",
                                        .flag = "--stall-time"},
    [SETTING_STALL_POLL_INTERVAL] = {"STALL_POLL_INTERVAL", KIND_DURATION, .fallback = "5.0", .least = 0.01},
    [SETTING_Z3_TIMEOUT_SECONDS] = {"Z3_TIMEOUT_SECONDS", KIND_DURATION, .fallback = "5", .least = 0.01},
    [SETTING_Z3_SANDBOX_DIR] = {"Z3_SANDBOX_DIR", KIND_PATH, .fallback = NULL},
    [SETTING_POSTGRES_DSN] = {"POSTGRES_DSN", KIND_TEXT, .secret = true},
    [SETTING_AAFL_STATE_DIR] = {"AAFL_STATE_DIR", KIND_PATH, .fallback = "~/.local/state/aafl"},
    [SETTING_TARGET_ARCHITECTURE] = {"TARGET_ARCHITECTURE", KIND_ARCHITECTURE, .fallback = NULL},
    [SETTING_TARGET_DATA_FILES] = {"TARGET_DATA_FILES", KIND_TEXT, .fallback = NULL},
    [SETTING_RETENTION_TIME] = {"RETENTION_TIME", KIND_DURATION, .fallback = "30d"},
    [SETTING_LOG_LEVEL] = {"LOG_LEVEL", KIND_LEVEL, .fallback = "INFO", .flag = "--log-level"},
    [SETTING_LOG_DIR] = {"LOG_DIR", KIND_PATH, .flag = "--log-dir"},
    [SETTING_DEBUG_MODE] = {"DEBUG_MODE", KIND_SWITCH, .fallback = "no"},
    [SETTING_AAFL_ON_FINDING] = {"AAFL_ON_FINDING", KIND_COMMAND, .fallback = NULL},
    [SETTING_AAFL_WORKSPACE] = {"AAFL_WORKSPACE", KIND_PATH, .fallback = "~/.aafl", .flag = "-w"},
    [SETTING_TARGGEN_WORKSPACE] = {"TARGGEN_WORKSPACE", KIND_PATH, .fallback = NULL},
    [SETTING_AAFL_SANDBOX] = {"AAFL_SANDBOX", KIND_SWITCH, .fallback = "yes"},
    [SETTING_OSS_FUZZ_DIR] = {"OSS_FUZZ_DIR", KIND_PATH, .fallback = NULL},
    [SETTING_OSS_FUZZ_REPO_URL] = {"OSS_FUZZ_REPO_URL", KIND_TEXT, .fallback = "https://github.com/google/oss-fuzz"},
    [SETTING_OSS_FUZZ_STORAGE_URL] = {"OSS_FUZZ_STORAGE_URL", KIND_TEXT, .fallback = "https://storage.googleapis.com"},
    [SETTING_LLM_API_PROVIDER] = {"LLM_API_PROVIDER", KIND_TEXT, .fallback = NULL},
    [SETTING_LLM_API_KEY] = {"LLM_API_KEY", KIND_TEXT, .secret = true},
    [SETTING_GEMINI_API_KEY] = {"GEMINI_API_KEY", KIND_TEXT, .secret = true},
    [SETTING_LLM_BASE_URL] = {"LLM_BASE_URL", KIND_TEXT, .fallback = NULL},
    [SETTING_LLM_COMMAND] = {"LLM_COMMAND", KIND_TEXT, .fallback = "claude"},
    [SETTING_LLM_MODEL_NAME] = {"LLM_MODEL_NAME", KIND_TEXT, .fallback = NULL},
    [SETTING_LLM_EFFORT] = {"LLM_EFFORT", KIND_TEXT, .fallback = NULL},
    [SETTING_LLM_TEMPERATURE] = {"LLM_TEMPERATURE", KIND_REAL, .fallback = "0.7", .most = 2},
    [SETTING_LLM_MAX_OUTPUT_TOKENS] = {"LLM_MAX_OUTPUT_TOKENS", KIND_COUNT, .fallback = "16384", .least = 1,
                                       .most = 262144},
    [SETTING_LLM_TIMEOUT_SECONDS] = {"LLM_TIMEOUT_SECONDS", KIND_DURATION, .fallback = "600", .least = 0.1},
    [SETTING_LLM_CEILING_USD] = {"LLM_CEILING_USD", KIND_REAL, .fallback = NULL},
    [SETTING_LLM_MAX_CONSULTATIONS] = {"LLM_MAX_CONSULTATIONS", KIND_COUNT, .fallback = "2", .most = 100},
    [SETTING_K_VOTE_COUNT] = {"K_VOTE_COUNT", KIND_COUNT, .fallback = "3", .least = 1, .most = 16},
    [SETTING_MAX_REPAIR_ATTEMPTS] = {"MAX_REPAIR_ATTEMPTS", KIND_COUNT, .fallback = "3", .most = 100},
    [SETTING_MAX_REACT_TURNS] = {"MAX_REACT_TURNS", KIND_COUNT, .fallback = "5", .least = 1, .most = 100},
    [SETTING_MAX_SLICE_DEPTH] = {"MAX_SLICE_DEPTH", KIND_COUNT, .fallback = "20", .least = 1, .most = 1000},
    [SETTING_MAX_PCODE_INSTRUCTIONS] = {"MAX_PCODE_INSTRUCTIONS", KIND_COUNT, .fallback = "200", .least = 1,
                                        .most = 2000},
    [SETTING_GHIDRA_INSTALL_DIR] = {"GHIDRA_INSTALL_DIR", KIND_PATH, .fallback = "/opt/ghidra"},
    [SETTING_GHIDRA_PROJECT_DIR] = {"GHIDRA_PROJECT_DIR", KIND_PATH, .fallback = NULL},
    [SETTING_CARM_SIMILARITY_THRESHOLD] = {"CARM_SIMILARITY_THRESHOLD", KIND_REAL, .fallback = "0.3", .most = 1},
    [SETTING_CARM_MAX_RESULTS] = {"CARM_MAX_RESULTS", KIND_COUNT, .fallback = "5", .most = 100},
    [SETTING_CARM_HARVEST] = {"CARM_HARVEST", KIND_SWITCH, .fallback = "no"},
    [SETTING_AAFL_TEMPLATE_DIR] = {"AAFL_TEMPLATE_DIR", KIND_PATH, .fallback = NULL},
};

typedef struct {
    char *text;
    double number;
    bool set;     /* by the user */
    bool decided; /* lower layers no longer count */
} Value;

struct Settings {
    Value values[SETTING_COUNT];
};

static bool parse_bounded(const struct definition *setting, const char *text, const char *what, double *number,
                          GError **error)
{
    bool whole = setting->kind == KIND_COUNT;
    double most = setting->most > 0 ? setting->most : MAX_COUNT;
    *number = g_ascii_strtod(text, NULL);
    if (text_matches(text, whole ? "\\A\\d+\\z" : "\\A(\\d+\\.?\\d*|\\.\\d+)([eE]-?\\d+)?\\z") &&
        *number >= setting->least && *number <= most)
        return true;
    return fail_usage(error, "%s is \"%.80s\"; give a %snumber from %.0f to %.0f", what, text, whole ? "whole " : "",
                      setting->least, most);
}

static bool parse_duration(const char *text, const char *what, double least, double *number, GError **error)
{
    return duration_parse(text, what, number, error) &&
           (*number >= least || fail_usage(error, "%s is \"%.80s\"; give at least %g seconds", what, text, least));
}

static bool parse_level(const char *text, const char *what, double *number, GError **error)
{
    const char *name = g_ascii_strcasecmp(text, "WARN") == 0 ? "WARNING" : text;
    for (int level = 0; log_level_names[level]; level++) {
        *number = level;
        if (g_ascii_strcasecmp(name, log_level_names[level]) == 0)
            return true;
    }
    return fail_usage(error, "%s is \"%.80s\"; give DEBUG, INFO, WARNING, ERROR or CRITICAL", what, text);
}

static bool parse_switch(const char *text, const char *what, double *number, GError **error)
{
    g_autofree char *word = g_ascii_strdown(text, -1);
    bool on = g_strv_contains((const char *[]){"1", "true", "yes", "on", NULL}, word);
    *number = on;
    return on || g_strv_contains((const char *[]){"0", "false", "no", "off", NULL}, word) ||
           fail_usage(error, "%s is \"%.80s\"; give 1, true or yes, or else 0, false or no", what, text);
}

static bool parse_number(enum setting key, const char *text, const char *what, double *number, GError **error)
{
    g_autofree char *word = g_strstrip(g_strdup(text));
    switch (table[key].kind) {
    case KIND_COUNT:
    case KIND_REAL:
        return parse_bounded(&table[key], word, what, number, error);
    case KIND_DURATION:
        return parse_duration(word, what, table[key].least, number, error);
    case KIND_COMMAND:
        return g_shell_parse_argv(word, NULL, NULL, NULL) ||
               fail_usage(error, "%s is \"%.80s\"; give a command, with its quotes closed", what, text);
    case KIND_ARCHITECTURE:
        return architecture_named(word, what, error);
    case KIND_LEVEL:
        return parse_level(word, what, number, error);
    case KIND_SWITCH:
        return parse_switch(word, what, number, error);
    default:
        return true;
    }
}

/* Checks the text, and takes it unless a higher layer gave one. */
static bool offer(Settings *settings, enum setting key, const char *text, const char *what, const char *directory,
                  GError **error)
{
    double number = 0;
    if (!parse_number(key, text, what, &number, error))
        return false;
    Value *value = &settings->values[key];
    if (!value->decided) {
        char *kept = table[key].kind == KIND_PATH ? config_resolve_path(text, directory) : g_strdup(text);
        *value = (Value){.text = kept, .number = number, .set = true, .decided = true};
    }
    return true;
}

bool setting_find(const char *name, const char *origin, enum setting *key, GError **error)
{
    const char *names[SETTING_COUNT + 1] = {NULL};
    for (*key = 0; *key < SETTING_COUNT; ++*key) {
        names[*key] = table[*key].name;
        if (g_ascii_strcasecmp(name, names[*key]) == 0)
            return true;
    }
    return fail_usage(error, "%s: there is no setting \"%.80s\"; the nearest is %s", origin, name,
                      text_nearest(name, names));
}

static bool take_flags(Settings *settings, char *const *flags, GError **error)
{
    for (enum setting key = 0; flags && key < SETTING_COUNT; key++) {
        if (!flags[key])
            continue;
        g_autofree char *what =
            g_strdup_printf("%s (%s)", table[key].flag ? table[key].flag : "--set", table[key].name);
        if (*flags[key] && !offer(settings, key, flags[key], what, NULL, error))
            return false;
        settings->values[key].decided = true; /* so --set KEY= brings the default back */
    }
    return true;
}

static bool take_environment(Settings *settings, GError **error)
{
    for (enum setting key = 0; key < SETTING_COUNT; key++) {
        const char *text = g_getenv(table[key].name);
        g_autofree char *what = g_strdup_printf("%s in the environment", table[key].name);
        if (text && *text && !settings->values[key].decided && !offer(settings, key, text, what, NULL, error))
            return false;
    }
    return true;
}

static bool take_credentials(Settings *settings, GError **error)
{
    const char *directory = g_getenv("CREDENTIALS_DIRECTORY");
    for (enum setting key = 0; directory && key < SETTING_COUNT; key++) {
        g_autofree char *path = g_build_filename(directory, table[key].name, NULL);
        if (!table[key].secret || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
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
    if (shared && (!setting_find(assignment->key, "", &key, NULL) || settings->values[key].decided))
        return true;
    if (assignment->problem)
        return fail_usage(error, "%s: %s", assignment->origin, assignment->problem);
    if (!setting_find(assignment->key, assignment->origin, &key, error))
        return false;
    g_autofree char *what = g_strdup_printf("%s: %s", assignment->origin, table[key].name);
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

static bool take_file(Settings *settings, const char *path, bool shared, GError **error)
{
    /* A directory named .env is a Python environment. */
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return true;
    g_autofree char *text = config_read_file(path, error);
    if (!text)
        return false;
    g_autoptr(GPtrArray) assignments = assignments_parse(text, path);
    return take_assignments(settings, assignments, shared, error);
}

static bool take_files(Settings *settings, const GPtrArray *arena, bool local, GError **error)
{
    g_autofree char *system = path_of_configuration("aafl.conf");
    return (!local || take_file(settings, "./.env", true, error)) && take_assignments(settings, arena, false, error) &&
           take_file(settings, system, false, error);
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
        if (!setting_find(assignment->key, "", &key, NULL) || !*assignment->value)
            continue;
        Value *value = &settings->values[key];
        bool lower = key == SETTING_LLM_CEILING_USD && !(flags && flags[key]) &&
                     g_ascii_strtod(assignment->value, NULL) < value->number;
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
        if (value->set || !table[key].fallback)
            continue;
        value->decided = false;
        offer(settings, key, table[key].fallback, table[key].name, directory, NULL);
        value->set = false;
    }
}

static Settings *load(char *const *flags, const GPtrArray *arena, bool local, GError **error)
{
    const char *inherited = g_getenv(INHERITED_VARIABLE);
    g_autoptr(Settings) settings = g_new0(Settings, 1);
    if (!take_flags(settings, flags, error) || !take_environment(settings, error) ||
        (!inherited && (!take_credentials(settings, error) || !take_files(settings, arena, local, error))))
        return NULL;
    take_restrictions(settings, flags, arena);
    take_defaults(settings, inherited);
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

const char *setting_name(enum setting key)
{
    return table[key].name;
}

bool setting_is_secret(enum setting key)
{
    return table[key].secret;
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
    return settings_is_set(settings, SETTING_LLM_CEILING_USD) ? settings_number(settings, SETTING_LLM_CEILING_USD)
                                                              : INFINITY;
}

bool settings_forbid_llm(const Settings *settings)
{
    return means_off(settings_text(settings, SETTING_LLM_MODEL_NAME));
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
        env = value->set ? g_environ_setenv(env, table[key].name, value->text, TRUE)
                         : g_environ_unsetenv(env, table[key].name);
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
