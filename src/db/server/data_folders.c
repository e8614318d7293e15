#include "db/server/data_folders.h"

#include "common/base/error.h"
#include "common/base/files.h"

/* What initdb makes and may be empty, with the version that brought it if that is later than 10. */
static const struct {
    const char *name;
    int since;
} folders[] = {
    {.name = "pg_commit_ts"},
    {.name = "pg_dynshmem"},
    {.name = "pg_logical/mappings"},
    {.name = "pg_logical/snapshots"},
    {.name = "pg_multixact/members"},
    {.name = "pg_multixact/offsets"},
    {.name = "pg_notify"},
    {.name = "pg_replslot"},
    {.name = "pg_serial"},
    {.name = "pg_snapshots"},
    {.name = "pg_stat"},
    {.name = "pg_stat_tmp"},
    {.name = "pg_subtrans"},
    {.name = "pg_tblspc"},
    {.name = "pg_twophase"},
    {.name = "pg_wal/archive_status"},
    {.name = "pg_wal/summaries", .since = 17},
};

bool data_folders_restore(const char *data, int version, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *path = path_join(data, folders[i].name);
        if (version >= folders[i].since && g_mkdir_with_parents(path, 0700) < 0)
            return fail_errno(error, "cannot make its directory %s", path);
    }
    return true;
}
