#include "common/config/setting_table.h"

#include <math.h>

#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/config/architectures.h"

#define MAX_COUNT 1000000000

const SettingDefinition setting_table[SETTING_COUNT] = {
    [SETTING_AFL_OUTPUT_DIR] = {"AFL_OUTPUT_DIR", KIND_PATH, DOTENV_NEVER, .fallback = "./afl_output", .flag = "-o"},
    [SETTING_AFL_SYNC_DIR] = {"AFL_SYNC_DIR", KIND_PATH, DOTENV_NEVER, .flag = "--sync-dir"},
    [SETTING_MIN_STALL_CYCLES] = {"MIN_STALL_CYCLES", KIND_COUNT, DOTENV_TUNES, .fallback = "50", .least = 1},
    [SETTING_MIN_STALL_TIME_SECONDS] = {"MIN_STALL_TIME_SECONDS", KIND_DURATION, DOTENV_TUNES, .fallback = "0",
                                        .flag = "--stall-time"},
    [SETTING_STALL_POLL_INTERVAL] = {"STALL_POLL_INTERVAL", KIND_DURATION, DOTENV_TUNES, .fallback = "5.0",
                                     .least = 0.01},
    [SETTING_QUICK_PASS] = {"QUICK_PASS", KIND_SWITCH, DOTENV_TUNES, .fallback = "yes"},
    [SETTING_Z3_TIMEOUT_SECONDS] = {"Z3_TIMEOUT_SECONDS", KIND_DURATION, DOTENV_TUNES, .fallback = "5", .least = 0.01},
    [SETTING_Z3_SANDBOX_DIR] = {"Z3_SANDBOX_DIR", KIND_PATH, DOTENV_NEVER, .fallback = NULL},
    [SETTING_POSTGRES_DSN] = {"POSTGRES_DSN", KIND_TEXT, DOTENV_NEVER, .secret = true},
    [SETTING_AAFL_STATE_DIR] = {"AAFL_STATE_DIR", KIND_PATH, DOTENV_NEVER, .fallback = "~/.local/state/aafl"},
    [SETTING_TARGET_ARCHITECTURE] = {"TARGET_ARCHITECTURE", KIND_ARCHITECTURE, DOTENV_TUNES, .fallback = NULL},
    [SETTING_TARGET_DATA_FILES] = {"TARGET_DATA_FILES", KIND_TEXT, DOTENV_NEVER, .fallback = NULL},
    [SETTING_TARGET_ENV_NAMES] = {"TARGET_ENV_NAMES", KIND_NAMES, DOTENV_NEVER, .fallback = NULL},
    [SETTING_RETENTION_TIME] = {"RETENTION_TIME", KIND_DURATION, DOTENV_LIMITS, .fallback = "30d"},
    [SETTING_LOG_LEVEL] = {"LOG_LEVEL", KIND_LEVEL, DOTENV_LIMITS, .fallback = "INFO", .flag = "--log-level"},
    [SETTING_LOG_DIR] = {"LOG_DIR", KIND_PATH, DOTENV_NEVER, .flag = "--log-dir"},
    [SETTING_DEBUG_MODE] = {"DEBUG_MODE", KIND_SWITCH, DOTENV_NEVER, .fallback = "no"},
    [SETTING_AAFL_ON_FINDING] = {"AAFL_ON_FINDING", KIND_COMMAND, DOTENV_NEVER, .fallback = NULL},
    [SETTING_AAFL_WORKSPACE] = {"AAFL_WORKSPACE", KIND_PATH, DOTENV_NEVER, .fallback = "~/.aafl", .flag = "-w"},
    [SETTING_TARGGEN_WORKSPACE] = {"TARGGEN_WORKSPACE", KIND_PATH, DOTENV_NEVER, .fallback = NULL},
    [SETTING_AAFL_SANDBOX] = {"AAFL_SANDBOX", KIND_SWITCH, DOTENV_LIMITS, .fallback = "yes"},
    [SETTING_OSS_FUZZ_DIR] = {"OSS_FUZZ_DIR", KIND_PATH, DOTENV_NEVER, .fallback = NULL},
    [SETTING_OSS_FUZZ_REPO_URL] = {"OSS_FUZZ_REPO_URL", KIND_TEXT, DOTENV_NEVER,
                                   .fallback = "https://github.com/google/oss-fuzz"},
    [SETTING_OSS_FUZZ_STORAGE_URL] = {"OSS_FUZZ_STORAGE_URL", KIND_TEXT, DOTENV_NEVER,
                                      .fallback = "https://storage.googleapis.com"},
    [SETTING_LLM_API_PROVIDER] = {"LLM_API_PROVIDER", KIND_TEXT, DOTENV_NEVER, .fallback = NULL},
    [SETTING_LLM_API_KEY] = {"LLM_API_KEY", KIND_TEXT, DOTENV_NEVER, .secret = true},
    [SETTING_GEMINI_API_KEY] = {"GEMINI_API_KEY", KIND_TEXT, DOTENV_NEVER, .secret = true},
    [SETTING_LLM_BASE_URL] = {"LLM_BASE_URL", KIND_TEXT, DOTENV_NEVER, .fallback = NULL},
    [SETTING_LLM_COMMAND] = {"LLM_COMMAND", KIND_TEXT, DOTENV_NEVER, .fallback = "claude"},
    [SETTING_LLM_MODEL_NAME] = {"LLM_MODEL_NAME", KIND_TEXT, DOTENV_LIMITS, .fallback = NULL},
    [SETTING_LLM_EFFORT] = {"LLM_EFFORT", KIND_TEXT, DOTENV_TUNES, .fallback = NULL},
    [SETTING_LLM_TEMPERATURE] = {"LLM_TEMPERATURE", KIND_REAL, DOTENV_TUNES, .fallback = "0.7", .most = 2},
    [SETTING_LLM_MAX_OUTPUT_TOKENS] = {"LLM_MAX_OUTPUT_TOKENS", KIND_COUNT, DOTENV_TUNES, .fallback = "16384",
                                       .least = 1, .most = 262144},
    [SETTING_LLM_TIMEOUT_SECONDS] = {"LLM_TIMEOUT_SECONDS", KIND_DURATION, DOTENV_TUNES, .fallback = "600",
                                     .least = 0.1},
    [SETTING_LLM_CEILING_USD] = {"LLM_CEILING_USD", KIND_CEILING, DOTENV_LIMITS, .fallback = "5"},
    [SETTING_LLM_MAX_CONSULTATIONS] = {"LLM_MAX_CONSULTATIONS", KIND_COUNT, DOTENV_TUNES, .fallback = "2", .most = 100},
    [SETTING_K_VOTE_COUNT] = {"K_VOTE_COUNT", KIND_COUNT, DOTENV_TUNES, .fallback = "3", .least = 1, .most = 16},
    [SETTING_MAX_REPAIR_ATTEMPTS] = {"MAX_REPAIR_ATTEMPTS", KIND_COUNT, DOTENV_TUNES, .fallback = "3", .most = 100},
    [SETTING_MAX_REACT_TURNS] = {"MAX_REACT_TURNS", KIND_COUNT, DOTENV_TUNES, .fallback = "5", .least = 1, .most = 100},
    [SETTING_MAX_SLICE_DEPTH] = {"MAX_SLICE_DEPTH", KIND_COUNT, DOTENV_TUNES, .fallback = "20", .least = 1,
                                 .most = 1000},
    [SETTING_MAX_PCODE_INSTRUCTIONS] = {"MAX_PCODE_INSTRUCTIONS", KIND_COUNT, DOTENV_TUNES, .fallback = "200",
                                        .least = 1, .most = 2000},
    [SETTING_GHIDRA_INSTALL_DIR] = {"GHIDRA_INSTALL_DIR", KIND_PATH, DOTENV_NEVER, .fallback = "/opt/ghidra"},
    [SETTING_GHIDRA_PROJECT_DIR] = {"GHIDRA_PROJECT_DIR", KIND_PATH, DOTENV_NEVER, .fallback = NULL},
    [SETTING_CARM_SIMILARITY_THRESHOLD] = {"CARM_SIMILARITY_THRESHOLD", KIND_REAL, DOTENV_TUNES, .fallback = "0.3",
                                           .most = 1},
    [SETTING_CARM_MAX_RESULTS] = {"CARM_MAX_RESULTS", KIND_COUNT, DOTENV_TUNES, .fallback = "5", .most = 100},
    [SETTING_CARM_HARVEST] = {"CARM_HARVEST", KIND_SWITCH, DOTENV_NEVER, .fallback = "no"},
    [SETTING_AAFL_TEMPLATE_DIR] = {"AAFL_TEMPLATE_DIR", KIND_PATH, DOTENV_NEVER, .fallback = NULL},
    [SETTING_AAFL_ENV_FILE] = {"AAFL_ENV_FILE", KIND_PATH, DOTENV_NEVER, .flag = "--env-file"},
};

static bool parse_bounded(const SettingDefinition *setting, const char *text, const char *what, double *number,
                          GError **error)
{
    bool whole = setting->kind == KIND_COUNT;
    double most = setting->most > 0 ? setting->most : MAX_COUNT;
    *number = g_ascii_strtod(text, NULL);
    if (text_matches(text, whole ? "\\A\\d+\\z" : "\\A(\\d+\\.?\\d*|\\.\\d+)([eE]-?\\d+)?\\z") &&
        *number >= setting->least && *number <= most)
        return true;
    return fail_usage(error, "%s is \"%.80s\"; give a %snumber from %.0f to %.0f%s", what, text, whole ? "whole " : "",
                      setting->least, most, setting->kind == KIND_CEILING ? ", or none" : "");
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

bool setting_parse(enum setting key, const char *text, const char *what, double *number, GError **error)
{
    g_autofree char *word = g_strstrip(g_strdup(text));
    switch (setting_table[key].kind) {
    case KIND_COUNT:
    case KIND_REAL:
        return parse_bounded(&setting_table[key], word, what, number, error);
    case KIND_CEILING:
        *number = INFINITY;
        return g_ascii_strcasecmp(word, "none") == 0 || parse_bounded(&setting_table[key], word, what, number, error);
    case KIND_NAMES:
        /* The text is not quoted, since the mistake may be NAME=SECRET. */
        return text_matches(word, "\\A[\\w.,:\\s-]*\\z") ||
               fail_usage(error, "%s is no list of names; give them whole, with commas between them and no values",
                          what);
    case KIND_DURATION:
        return parse_duration(word, what, setting_table[key].least, number, error);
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

bool setting_named(const char *name, enum setting *key)
{
    for (*key = 0; *key < SETTING_COUNT; ++*key)
        if (g_ascii_strcasecmp(name, setting_table[*key].name) == 0)
            return true;
    return false;
}

bool setting_find(const char *name, const char *origin, enum setting *key, GError **error)
{
    if (setting_named(name, key))
        return true;
    const char *names[SETTING_COUNT + 1] = {NULL};
    for (enum setting other = 0; other < SETTING_COUNT; other++)
        names[other] = setting_table[other].name;
    return fail_usage(error, "%s: there is no setting \"%.80s\"; the nearest is %s", origin, name,
                      text_nearest(name, names));
}

const char *setting_name(enum setting key)
{
    return setting_table[key].name;
}

bool setting_is_secret(enum setting key)
{
    return setting_table[key].secret;
}
