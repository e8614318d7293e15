#include "common/base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/text.h"

const char *const log_level_names[] = {"DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL", NULL};
static const char *const labels[] = {"debug: ", "", "warning: ", "error: ", "critical: "};

static enum log_level threshold = LEVEL_INFO;
static int log_file = -1;

bool log_setup(enum log_level level, const char *directory, GError **error)
{
    threshold = level;
    if (log_file >= 0)
        close(log_file);
    log_file = -1;
    if (!directory)
        return true;
    if (!make_directory(directory, 0777, error)) {
        g_prefix_error(error, "LOG_DIR: ");
        return false;
    }
    g_autofree char *path = g_strdup_printf("%s/%s.jsonl", directory, program_invocation_short_name);
    log_file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0640);
    if (log_file < 0)
        return fail_usage(error, "cannot write the log %s: %s; choose another LOG_DIR", path, g_strerror(errno));
    return true;
}

bool log_enabled(enum log_level level)
{
    return level >= threshold;
}

/* One write for each line keeps the lines of several processes apart. A log that cannot be written stops nothing. */
static void write_line(int fd, const char *text)
{
    g_autofree char *line = g_strconcat(text, "\n", NULL);
    G_GNUC_UNUSED ssize_t written = write(fd, line, strlen(line));
}

static void write_record(enum log_level level, json_object *fields, const char *message)
{
    if (log_file < 0)
        return;
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format_iso8601(now);
    g_autoptr(json_object) record = json_object_new_object();
    json_set_text(record, "time", time);
    json_set_text(record, "level", log_level_names[level]);
    json_set_text(record, "program", program_invocation_short_name);
    json_set_integer(record, "pid", getpid());
    json_set_text(record, "message", message);
    for (struct lh_entry *field = fields ? lh_table_head(json_object_get_object(fields)) : NULL; field;
         field = lh_entry_next(field))
        json_object_object_add(record, lh_entry_k(field), json_object_get(lh_entry_v(field)));
    g_autofree char *line = g_utf8_make_valid(json_line(record), -1);
    write_line(log_file, line);
}

static void (*diversion)(enum log_level level, const char *message);

void log_divert(void (*sink)(enum log_level level, const char *message))
{
    diversion = sink;
}

static bool (*replacement)(enum log_level level, json_object *fields, const char *message);

void log_replace_stream(bool (*send)(enum log_level level, json_object *fields, const char *message))
{
    replacement = send;
}

void log_fields(enum log_level level, json_object *fields, const char *format, ...)
{
    g_autoptr(json_object) owned = fields;
    if (!log_enabled(level))
        return;
    va_list args;
    va_start(args, format);
    g_autofree char *raw = g_strdup_vprintf(format, args);
    va_end(args);
    if (diversion && level >= LEVEL_INFO) {
        diversion(level, raw);
        return;
    }
    g_autofree char *message = text_printable(raw);
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *time = g_date_time_format(now, "%T");
    g_autofree char *line = g_strdup_printf("%s %s: %s%s", time, program_invocation_short_name, labels[level], message);
    if (!replacement || !replacement(level, owned, message))
        write_line(STDERR_FILENO, line);
    write_record(level, owned, message);
}

int log_exit(const GError *error)
{
    g_autofree char *message = text_printable(error->message);
    g_autofree char *line = g_strdup_printf("%s: %s", program_invocation_short_name, message);
    if (!replacement || !replacement(LEVEL_CRITICAL, NULL, message))
        write_line(STDERR_FILENO, line);
    write_record(LEVEL_CRITICAL, NULL, message);
    return error_exit_status(error);
}
