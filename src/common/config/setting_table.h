/* Which settings there are, and what a value of each may be. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum setting {
    SETTING_AFL_OUTPUT_DIR,            /* path; -o */
    SETTING_AFL_SYNC_DIR,              /* path; --sync-dir */
    SETTING_MIN_STALL_CYCLES,          /* number */
    SETTING_MIN_STALL_TIME_SECONDS,    /* number, 0 by default; --stall-time */
    SETTING_STALL_POLL_INTERVAL,       /* number */
    SETTING_QUICK_PASS,                /* switch */
    SETTING_Z3_TIMEOUT_SECONDS,        /* number */
    SETTING_Z3_SANDBOX_DIR,            /* path */
    SETTING_POSTGRES_DSN,              /* text; secret */
    SETTING_AAFL_STATE_DIR,            /* path; always has a value */
    SETTING_TARGET_ARCHITECTURE,       /* text: an architecture's name, in any case */
    SETTING_TARGET_DATA_FILES,         /* text: paths, with colons between them */
    SETTING_TARGET_ENV_NAMES,          /* text: see settings_named_variables() */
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
    SETTING_LLM_CEILING_USD,           /* number; INFINITY for `none` */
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
    SETTING_AAFL_ENV_FILE,             /* path; --env-file */
    SETTING_COUNT,
};

enum setting_kind {
    KIND_TEXT,
    KIND_PATH,
    KIND_COMMAND,
    KIND_COUNT,
    KIND_REAL,
    KIND_CEILING,
    KIND_NAMES,
    KIND_DURATION,
    KIND_LEVEL,
    KIND_SWITCH,
    KIND_ARCHITECTURE
};

/* What a ./.env that the user did not name may do with a setting. It may have come with anyone's checkout. */
enum dotenv_right {
    DOTENV_NEVER,  /* it names a command, a path, a host, a key or an LLM, or makes aafl keep or share more */
    DOTENV_TUNES,  /* it only changes the effort, within the ceiling */
    DOTENV_LIMITS, /* only to make aafl spend, send, expose or delete less */
};

typedef struct {
    const char *name;
    enum setting_kind kind;
    enum dotenv_right dotenv;
    bool secret; /* may be a credential of the service */
    const char *fallback;
    double least, most; /* a `most` of 0 is a billion */
    const char *flag;
} SettingDefinition;

extern const SettingDefinition setting_table[SETTING_COUNT];

const char *setting_name(enum setting key);
bool setting_is_secret(enum setting key);
/* Case does not matter. */
bool setting_named(const char *name, enum setting *key);
/* A usage error, naming `origin` and the nearest key, if there is no such setting. */
bool setting_find(const char *name, const char *origin, enum setting *key, GError **error);

/* Checks a value, and sets *number for a kind that has one. `what` names the value in the usage error. */
bool setting_parse(enum setting key, const char *text, const char *what, double *number, GError **error);
