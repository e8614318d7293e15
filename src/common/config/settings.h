/* The settings in force. A value comes from a flag, else the environment, a credential, the env file, the arena,
 * aafl.conf or the default. But nothing overrides an arena's `model: off`, and only a flag raises its ceiling. Without
 * a named env file, ./.env takes its place, and may set only what the table allows it. */
#pragma once

#include "common/config/assignments.h"
#include "common/config/setting_table.h"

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

/* The names in TARGET_ENV_NAMES. Free with g_strfreev(). */
char **settings_named_variables(const Settings *settings);

/* Says what was taken from a ./.env that the user did not name, and what was ignored. */
void settings_log_dotenv(const Settings *settings);
/* log_setup() with LOG_LEVEL and LOG_DIR. */
bool settings_start_log(const Settings *settings, GError **error);

/* This process's environment, changed so that settings_load(NULL, NULL, ...) in a child daemon yields these same
 * settings from any directory, and reads no file. It holds secrets. Free with g_strfreev(). */
char **settings_environment(const Settings *settings);

/* Exchanges one value. Texts that were borrowed stay valid for as long as both live. */
void settings_swap(Settings *settings, Settings *other, enum setting key);

/* This process's environment without the settings that are secret. Free with g_strfreev(). */
char **environment_without_secrets(void);
