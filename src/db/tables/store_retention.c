#include "db/tables/store_retention.h"

#include "db/sql_query.h"

#define CUTOFF "now() - make_interval(secs => $1)"
/* For the campaign c. Where that keeps all, it is null, and no time is before it. */
#define OWN_CUTOFF                                                                                                     \
    "now() - make_interval(secs => CASE WHEN c.retention_seconds = 0 THEN NULL ELSE greatest($1, "                     \
    "c.retention_seconds) END)"

static const char closed_sql[] =
    "UPDATE aafl.blockers SET input_hash = NULL WHERE id IN ("
    "     SELECT b.id FROM aafl.blockers b JOIN aafl.campaigns c ON c.id = b.campaign_id"
    "     WHERE (c.id = $2 OR c.heartbeat_at < " CUTOFF ") AND b.state IN ('solved', 'taken', 'obsolete')"
    "     AND b.input_hash IS NOT NULL AND b.finished_at < " OWN_CUTOFF " LIMIT 2000 FOR UPDATE OF b SKIP LOCKED)";

static const char inputs_sql[] =
    "DELETE FROM aafl.inputs WHERE hash IN ("
    "     SELECT hash FROM aafl.inputs WHERE created_at < " CUTOFF
    "     AND NOT EXISTS (SELECT FROM aafl.blockers WHERE input_hash = hash)"
    "     AND NOT EXISTS (SELECT FROM aafl.solutions WHERE input_hash = hash) LIMIT 500 FOR UPDATE SKIP LOCKED)";

/* A campaign that is merely lost for a while would not announce its manifest again. */
static const char manifests_sql[] =
    "DELETE FROM aafl.manifests USING aafl.campaigns c"
    " WHERE c.id = campaign_id AND coalesce(ended_at, heartbeat_at + '1 day') < " OWN_CUTOFF;

static const char files_sql[] =
    "DELETE FROM aafl.files WHERE hash IN ("
    "     SELECT hash FROM aafl.files WHERE used_at < " CUTOFF " AND hash NOT IN ("
    "         SELECT file->>'hash' FROM aafl.manifests, jsonb_array_elements(manifest->'files') file)"
    "     LIMIT 4 FOR UPDATE SKIP LOCKED)";

/* Frees the result. */
static bool count(PGresult *result, int64_t *removed)
{
    if (result)
        *removed += g_ascii_strtoll(PQcmdTuples(result), NULL, 10);
    return query_succeeded(result);
}

bool store_retention_set(Store *store, int64_t campaign, double seconds, GError **error)
{
    return execute(store, error, "UPDATE aafl.campaigns SET retention_seconds = $2 WHERE id = $1", P_INTEGER(campaign),
                   P_NUMBER(seconds));
}

bool store_prune(Store *store, int64_t campaign, double seconds, int64_t *removed, GError **error)
{
    *removed = 0;
    return count(query(store, error, closed_sql, P_NUMBER(seconds), P_INTEGER(campaign)), removed) &&
           count(query(store, error, inputs_sql, P_NUMBER(seconds)), removed) &&
           count(query(store, error, manifests_sql, P_NUMBER(seconds)), removed) &&
           count(query(store, error, files_sql, P_NUMBER(seconds)), removed);
}
