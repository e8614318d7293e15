#include "campaign/inject/fuzzer_artifacts.h"

#include <string.h>

#include "campaign/afl/afl_file.h"
#include "campaign/afl/afl_findings.h"
#include "common/base/files.h"
#include "common/base/text.h"

#define ARTIFACT_NAME "\\A(?:(?:crash|leak|oom|timeout)-[0-9a-f]{40}\\z|SIG[A-Z0-9]+\\.)"
#define HANG_NAME "\\A(?:timeout-|SIGVTALRM\\.)"

struct Artifacts {
    char *instance;
    GHashTable *stamps; /* prefix -> the AflFolderStamp of its folder */
};

Artifacts *artifacts_new(const char *instance)
{
    Artifacts *artifacts = g_new(Artifacts, 1);
    *artifacts = (Artifacts){g_strdup(instance), g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    return artifacts;
}

void artifacts_free(Artifacts *artifacts)
{
    g_hash_table_unref(artifacts->stamps);
    g_free(artifacts->instance);
    g_free(artifacts);
}

void artifacts_watch(Artifacts *artifacts, const char *prefix)
{
    g_hash_table_insert(artifacts->stamps, g_strdup(prefix), g_new0(AflFolderStamp, 1));
}

/* An empty file is still being written, and its folder is looked at again for a second. */
static bool copy_if_new(const Artifacts *artifacts, const char *path, const char *name, GError **error)
{
    g_autofree char *folder =
        path_join(artifacts->instance, afl_findings_folder(text_matches(name, HANG_NAME) ? AFL_HANGS : AFL_CRASHES));
    g_autofree char *copy = path_join(folder, name);
    g_autoptr(GBytes) content = afl_file_exists(folder, name) ? NULL : read_bytes(path, G_MAXINT);
    if (!content || g_bytes_get_size(content) == 0)
        return true;
    return make_directory(folder, 0700, error) && write_bytes(copy, content, error);
}

static bool collect_at(const Artifacts *artifacts, const char *prefix, AflFolderStamp *stamp, GError **error)
{
    const char *start = strrchr(prefix, '/') + 1;
    g_autofree char *folder = g_strndup(prefix, (size_t)(start - prefix));
    g_autoptr(GDir) entries = afl_folder_needs_scan(stamp, folder) ? g_dir_open(folder, 0, NULL) : NULL;
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        if (!g_str_has_prefix(name, start) || !text_matches(name + strlen(start), ARTIFACT_NAME))
            continue;
        g_autofree char *path = path_join(folder, name);
        if (!copy_if_new(artifacts, path, name + strlen(start), error)) {
            stamp->settled = false;
            return false;
        }
    }
    return true;
}

bool artifacts_collect(Artifacts *artifacts, GError **error)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, artifacts->stamps);
    for (gpointer prefix, stamp; g_hash_table_iter_next(&iterator, &prefix, &stamp);) {
        if (!collect_at(artifacts, prefix, stamp, error))
            return false;
    }
    return true;
}
