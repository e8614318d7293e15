/* Readable lines on standard error and, with LOG_DIR, JSON lines in LOG_DIR/PROGRAM.jsonl. */
#pragma once

#include "common/base/json_helpers.h"

enum log_level { LEVEL_DEBUG, LEVEL_INFO, LEVEL_WARNING, LEVEL_ERROR, LEVEL_CRITICAL };

/* Until this is called, INFO and above go to standard error. The directory may be NULL; it is created if missing. */
bool log_setup(enum log_level level, const char *directory, GError **error);
bool log_enabled(enum log_level level);

/* From now on, messages of INFO and above go to `sink` alone. */
void log_divert(void (*sink)(enum log_level level, const char *message));

/* From now on, what `send` takes does not go to standard error. */
void log_replace_stream(bool (*send)(enum log_level level, json_object *fields, const char *message));

/* Control characters are escaped, so a message may quote a target. Takes `fields` (or NULL), whose members go to the
 * log file and the journal. */
void log_fields(enum log_level level, json_object *fields, const char *format, ...) G_GNUC_PRINTF(3, 4);

#define log_debug(...) log_fields(LEVEL_DEBUG, NULL, __VA_ARGS__)
#define log_info(...) log_fields(LEVEL_INFO, NULL, __VA_ARGS__)
#define log_warning(...) log_fields(LEVEL_WARNING, NULL, __VA_ARGS__)
#define log_error(...) log_fields(LEVEL_ERROR, NULL, __VA_ARGS__)
#define log_critical(...) log_fields(LEVEL_CRITICAL, NULL, __VA_ARGS__)

/* Reports why the program ends, as "PROGRAM: MESSAGE" whatever the level, and returns its exit status. */
int log_exit(const GError *error);

/* "DEBUG" to "CRITICAL", then NULL. */
extern const char *const log_level_names[];
