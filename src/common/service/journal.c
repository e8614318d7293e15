#include "common/service/journal.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <syslog.h>
#include <unistd.h>

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

static const int priorities[] = {LOG_DEBUG, LOG_INFO, LOG_WARNING, LOG_ERR, LOG_CRIT};

static char *own_project;

char **journal_entry(enum log_level level, json_object *fields, const char *message)
{
    GPtrArray *entry = g_ptr_array_new();
    g_ptr_array_add(entry, g_strconcat("MESSAGE=", message, NULL));
    g_ptr_array_add(entry, g_strdup_printf("PRIORITY=%d", priorities[level]));
    g_ptr_array_add(entry, g_strconcat("SYSLOG_IDENTIFIER=", program_invocation_short_name, NULL));
    if (own_project)
        g_ptr_array_add(entry, g_strconcat("AAFL_PROJECT=", own_project, NULL));
    if (g_strcmp0(json_text(fields, "event"), "finding") == 0)
        g_ptr_array_add(entry, g_strdup("MESSAGE_ID=" JOURNAL_FINDING_ID));
    for (struct lh_entry *field = fields ? lh_table_head(json_object_get_object(fields)) : NULL; field;
         field = lh_entry_next(field)) {
        const char *value = json_object_get_string(lh_entry_v(field));
        g_autofree char *name = g_ascii_strup(lh_entry_k(field), -1);
        if (value && !(own_project && g_str_equal(name, "PROJECT")))
            g_ptr_array_add(entry, g_strconcat("AAFL_", name, "=", value, NULL));
    }
    g_ptr_array_add(entry, NULL);
    return (char **)g_ptr_array_free(entry, false);
}

static bool send_entry(enum log_level level, json_object *fields, const char *message)
{
    g_auto(GStrv) entry = journal_entry(level, fields, message);
    guint count = g_strv_length(entry);
    g_autofree struct iovec *pieces = g_new(struct iovec, count);
    for (guint i = 0; i < count; i++)
        pieces[i] = (struct iovec){entry[i], strlen(entry[i])};
    return sd_journal_sendv(pieces, (int)count) >= 0;
}

void journal_adopt(const char *project)
{
    g_free(own_project);
    own_project = g_strdup(project);
    /* The variable outlives a redirection, so it must name this very stream. */
    struct stat stream = {0};
    fstat(STDERR_FILENO, &stream);
    g_autofree char *ours = g_strdup_printf("%ju:%ju", (uintmax_t)stream.st_dev, (uintmax_t)stream.st_ino);
    if (g_strcmp0(g_getenv("JOURNAL_STREAM"), ours) == 0)
        log_replace_stream(send_entry);
}
