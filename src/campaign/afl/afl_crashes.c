#include "campaign/afl/afl_crashes.h"

#include "campaign/afl/afl_findings.h"
#include "campaign/afl/afl_queue.h"
#include "common/base/files.h"

/* What the crashes of an instance say about one that is to be added. */
typedef struct {
    const char *ending; /* of its name, with the hash of its content */
    bool exists;
    int64_t id;
} NewCrash;

static bool compare_with_saved(const AflFinding *saved, void *data)
{
    NewCrash *crash = data;
    g_autoptr(AflEntry) entry = afl_entry_parse(saved->name);
    crash->exists |= g_str_has_suffix(saved->name, crash->ending);
    crash->id = MAX(crash->id, entry->id + 1);
    return true;
}

bool afl_crash_add(const char *instance, GBytes *content, int signal, const char *field, char **path, GError **error)
{
    size_t size;
    const char *bytes = g_bytes_get_data(content, &size);
    g_autofree char *directory = g_build_filename(instance, afl_findings_folder(AFL_CRASHES), NULL);
    g_autofree char *hash = sha256_of_bytes(bytes, size);
    g_autofree char *ending = g_strdup_printf("%s,hash:%.16s", field, hash);
    *path = NULL;
    if (!make_directory(directory, 0700, error))
        return false;
    NewCrash crash = {ending, .id = AFL_FIRST_ADDED_CRASH};
    g_autoptr(AflFindings) saved = afl_findings_in_instance(instance, AFL_CRASHES);
    afl_findings_refresh(saved, compare_with_saved, &crash);
    if (crash.exists)
        return true;
    g_autofree char *file =
        g_strdup_printf("%s/id:%06" G_GINT64_FORMAT ",sig:%02d%s", directory, crash.id, signal, ending);
    if (!g_file_set_contents_full(file, bytes, (gssize)size,
                                  G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600, error))
        return false;
    *path = g_steal_pointer(&file);
    return true;
}
