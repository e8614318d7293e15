#include "db/tables/store_failed_runs.h"

#include "db/sql_query.h"

#define BATCH_ROWS 256

bool store_failed_run_add(Store *store, int64_t campaign, const FailedRun *run, GError **error)
{
    g_autoptr(json_object) note = failed_run_note(run);
    return execute(store, error, "INSERT INTO aafl.failed_runs (campaign_id, content, note) VALUES ($1, $2, $3)",
                   P_INTEGER(campaign), P_BYTES(run->input), P_JSON(note));
}

bool store_failed_runs_move(Store *store, int64_t campaign, const char *folder, unsigned *moved, GError **error)
{
    g_autoptr(PGresult) rows = query(
        store, error, "SELECT id, content, note FROM aafl.failed_runs WHERE campaign_id = $1 ORDER BY id LIMIT $2",
        P_INTEGER(campaign), P_INTEGER(BATCH_ROWS));
    for (*moved = 0; rows && *moved < (unsigned)PQntuples(rows); ++*moved) {
        g_autoptr(json_object) note = cell_json(rows, (int)*moved, 2);
        g_autoptr(FailedRun) run = failed_run_new(cell_bytes(rows, (int)*moved, 1), note);
        if (!pending_save(folder, run, error) || !execute(store, error, "DELETE FROM aafl.failed_runs WHERE id = $1",
                                                          P_INTEGER(cell_integer(rows, (int)*moved, 0))))
            return false;
    }
    return rows != NULL;
}
