#include "campaign/afl/afl_crashes.h"

#include "campaign/afl/afl_queue.h"
#include "common/base/files.h"

bool afl_crash_add(const char *instance, GBytes *content, int signal, char **path, GError **error)
{
    size_t size;
    const char *bytes = g_bytes_get_data(content, &size);
    g_autofree char *directory = g_build_filename(instance, "crashes", NULL), *hash = sha256_of_bytes(bytes, size);
    g_autofree char *ending = g_strdup_printf(",op:aafl-repair,hash:%.16s", hash);
    g_autoptr(GDir) folder = make_directory(directory, 0700, error) ? g_dir_open(directory, 0, error) : NULL;
    *path = NULL;
    if (!folder)
        return false;
    int64_t id = AFL_FIRST_ADDED_CRASH;
    for (const char *name; (name = g_dir_read_name(folder));) {
        g_autoptr(AflEntry) entry = afl_entry_parse(name);
        if (g_str_has_suffix(name, ending))
            return true;
        id = MAX(id, entry->id + 1);
    }
    g_autofree char *file = g_strdup_printf("%s/id:%06" G_GINT64_FORMAT ",sig:%02d%s", directory, id, signal, ending);
    if (!g_file_set_contents_full(file, bytes, (gssize)size,
                                  G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600, error))
        return false;
    *path = g_steal_pointer(&file);
    return true;
}
