/* The settings table. A value comes from a flag, else the environment, a credential, ./.env, the arena, aafl.conf or
 * the default. But nothing overrides an arena's `model: off`, and only a flag raises its ceiling. */
#pragma once

#include "common/config/assignments.h"

enum setting {
    SETTING_AFL_OUTPUT_DIR,            /* path; -o */
    SETTING_AFL_SYNC_DIR,              /* path; --sync-dir */
    SETTING_MIN_STALL_CYCLES,          /* number */
    SETTING_MIN_STALL_TIME_SECONDS,    /* number, 0 by default; --stall-time */
    SETTING_STALL_POLL_INTERVAL,       /* number */
    SETTING_Z3_TIMEOUT_SECONDS,        /* number */
    SETTING_Z3_SANDBOX_DIR,            /* path */
    SETTING_POSTGRES_DSN,              /* text; secret */
    SETTING_AAFL_STATE_DIR,            /* path; always has a value */
    SETTING_TARGET_ARCHITECTURE,       /* text: an architecture's name, in any case */
    SETTING_TARGET_DATA_FILES,         /* text: paths, with colons between them */
    SETTING_RETENTION_TIME,            /* number; 0 keeps all */
    SETTING_LOG_LEVEL,                 /* number: an enum log_level; --log-level */
    SETTING_LOG_DIR,                   /* path; --log-dir */
    SETTING_DEBUG_MODE,                /* switch */
    SETTING_AAFL_ON_FINDING,           /* text: a command */
    SETTING_AAFL_WORKSPACE,            /* path; -w */
    SETTING_TARGGEN_WORKSPACE,         /* path */
    SETTING_AAFL_SANDBOX,              /* switch; --no-sandbox */
    SETTING_OSS_FUZZ_DIR,              /* path */
    SETTING_OSS_FUZZ_REPO_URL,         /* text */
    SETTING_OSS_FUZZ_STORAGE_URL,      /* text */
    SETTING_LLM_API_PROVIDER,          /* text */
    SETTING_LLM_API_KEY,               /* text; secret */
    SETTING_GEMINI_API_KEY,            /* text; secret */
    SETTING_LLM_BASE_URL,              /* text */
    SETTING_LLM_COMMAND,               /* text */
    SETTING_LLM_MODEL_NAME,            /* text */
    SETTING_LLM_EFFORT,                /* text */
    SETTING_LLM_TEMPERATURE,           /* number */
    SETTING_LLM_MAX_OUTPUT_TOKENS,     /* number */
    SETTING_LLM_TIMEOUT_SECONDS,       /* number */
    SETTING_LLM_CEILING_USD,           /* number, if it is set */
    SETTING_LLM_MAX_CONSULTATIONS,     /* number */
    SETTING_K_VOTE_COUNT,              /* number */
    SETTING_MAX_REPAIR_ATTEMPTS,       /* number */
    SETTING_MAX_REACT_TURNS,           /* number */
    SETTING_MAX_SLICE_DEPTH,           /* number */
    SETTING_MAX_PCODE_INSTRUCTIONS,    /* number */
    SETTING_GHIDRA_INSTALL_DIR,        /* path */
    SETTING_GHIDRA_PROJECT_DIR,        /* path */
    SETTING_CARM_SIMILARITY_THRESHOLD, /* number */
    SETTING_CARM_MAX_RESULTS,          /* number */
    SETTING_CARM_HARVEST,              /* switch; --harvest */
    SETTING_AAFL_TEMPLATE_DIR,         /* path */
    SETTING_COUNT,
};

typedef struct Settings Settings;

/* `flags` (SETTING_COUNT texts, NULL where not given) and `arena` (Assignments) may each be NULL. */
Settings *settings_load(char *const *flags, const GPtrArray *arena, GError **error);
/* The same without ./.env: a service's targets can write to its working directory. */
Settings *settings_load_for_service(char *const *flags, const GPtrArray *arena, GError **error);
void settings_free(Settings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Settings, settings_free)

/* NULL if there is neither a value nor a default. A path is absolute. */
const char *settings_text(const Settings *settings, enum setting key);
/* A count, or a duration in seconds. */
double settings_number(const Settings *settings, enum setting key);
bool settings_switch(const Settings *settings, enum setting key);
/* Whether the user gave it anywhere, even at its default. */
bool settings_is_set(const Settings *settings, enum setting key);

/* Whether LLM_MODEL_NAME is `off`. */
bool settings_forbid_llm(const Settings *settings);
/* LLM_CEILING_USD, or INFINITY. */
double settings_llm_ceiling(const Settings *settings);
/* The state directory of the template memory. */
const char *settings_template_directory(const Settings *settings);

/* log_setup() with LOG_LEVEL and LOG_DIR. */
bool settings_start_log(const Settings *settings, GError **error);

/* This process's environment, changed so that settings_load(NULL, NULL, ...) in a child daemon yields these same
 * settings from any directory, and reads no file. It holds secrets. Free with g_strfreev(). */
char **settings_environment(const Settings *settings);

/* Exchanges one value. Texts that were borrowed stay valid for as long as both live. */
void settings_swap(Settings *settings, Settings *other, enum setting key);

const char *setting_name(enum setting key);
bool setting_is_secret(enum setting key);
/* This process's environment without those settings. Free with g_strfreev(). */
char **environment_without_secrets(void);
/* A usage error, naming `origin` and the nearest key, if there is no such setting. */
bool setting_find(const char *name, const char *origin, enum setting *key, GError **error);
