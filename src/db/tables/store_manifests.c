#include "db/tables/store_manifests.h"

#include "common/base/error.h"
#include "db/sql_query.h"
#include "db/tables/store_claims.h"

/* Updating a file's row also keeps it from a pruning that has just begun. */
static const char announce_sql[] =
    "WITH named AS ("
    "     INSERT INTO aafl.files (hash)"
    "     SELECT DISTINCT hash FROM jsonb_to_recordset($2::jsonb->'files') AS f (hash text) ORDER BY hash"
    "     ON CONFLICT (hash) DO UPDATE SET used_at = now() RETURNING hash, complete),"
    " saved AS ("
    "     INSERT INTO aafl.manifests VALUES ($1, encode(sha256(convert_to($2::jsonb::text, 'UTF8')), 'hex'), $2,"
    "                                        NOT EXISTS (SELECT FROM named WHERE NOT complete))"
    "     ON CONFLICT (campaign_id) DO UPDATE"
    "     SET digest = excluded.digest, manifest = excluded.manifest, complete = excluded.complete)"
    " SELECT json_build_object('missing', json_agg(hash)) FROM named WHERE NOT complete";

/* What another host has stored meanwhile is the same, unless the file changed under it; then it discards all. */
static const char add_chunk_sql[] =
    "INSERT INTO aafl.file_chunks SELECT hash, $2, $3 FROM aafl.files WHERE hash = $1 AND NOT complete"
    " ON CONFLICT (hash, number) DO UPDATE SET content = excluded.content";

char **store_manifest_announce(Store *store, int64_t campaign, json_object *manifest, GError **error)
{
    g_autoptr(PGresult) row = query(store, error, announce_sql, P_INTEGER(campaign), P_JSON(manifest));
    g_autoptr(json_object) answer = row ? cell_json(row, 0, 0) : NULL;
    return answer ? json_texts(answer, "missing") : NULL;
}

bool store_chunk_add(Store *store, const char *hash, int64_t number, GBytes *content, GError **error)
{
    return execute(store, error, add_chunk_sql, P_TEXT(hash), P_INTEGER(number), P_BYTES(content));
}

bool store_file_end(Store *store, const char *hash, bool intact, GError **error)
{
    return execute(store, error,
                   intact ? "UPDATE aafl.files SET complete = true WHERE hash = $1"
                          : "DELETE FROM aafl.files WHERE hash = $1 AND NOT complete",
                   P_TEXT(hash));
}

bool store_manifest_complete(Store *store, int64_t campaign, GError **error)
{
    return execute(store, error,
                   "UPDATE aafl.manifests SET complete = true WHERE campaign_id = $1"
                   " RETURNING pg_notify('" CHANNEL_WORK "', campaign_id::text)",
                   P_INTEGER(campaign));
}

json_object *store_manifest(Store *store, int64_t campaign, const char *known, GError **error)
{
    g_autoptr(PGresult) rows = query(store, error,
                                     "SELECT to_json(m) FROM (SELECT digest, complete, host,"
                                     "     CASE WHEN digest IS DISTINCT FROM $2 THEN manifest END AS manifest"
                                     " FROM aafl.manifests JOIN aafl.campaigns ON id = campaign_id WHERE id = $1) m",
                                     P_INTEGER(campaign), P_TEXT(known));
    if (!rows)
        return NULL;
    return PQntuples(rows) ? cell_json(rows, 0, 0) : json_object_new_object();
}

GBytes *store_chunk(Store *store, const char *hash, int64_t number, GError **error)
{
    g_autoptr(PGresult) rows =
        query(store, error, "SELECT content FROM aafl.file_chunks WHERE hash = $1 AND number = $2", P_TEXT(hash),
              P_INTEGER(number));
    if (rows && !PQntuples(rows))
        fail(error, "a part of it is not in the database; restart the campaign");
    return rows && PQntuples(rows) ? cell_bytes(rows, 0, 0) : NULL;
}

GPtrArray *store_sample_blockers(Store *store, int64_t campaign, unsigned count, GError **error)
{
    g_autoptr(PGresult) rows =
        query(store, error,
              "SELECT record, content, last_failure IS NOT NULL FROM (SELECT * FROM aafl.blockers"
              "     WHERE campaign_id = $1 AND state IN ('active', 'waiting', 'failed') ORDER BY id DESC LIMIT $2) b"
              " JOIN aafl.inputs ON hash = input_hash",
              P_INTEGER(campaign), P_INTEGER(count));
    if (!rows)
        return NULL;
    GPtrArray *samples = g_ptr_array_new_with_free_func((GDestroyNotify)claim_free);
    for (int row = 0; row < PQntuples(rows); row++) {
        g_autoptr(json_object) record = cell_json(rows, row, 0);
        Claim sample = {.campaign = campaign,
                        .retry = cell_flag(rows, row, 2),
                        .blocker = blocker_from_json(record),
                        .input = cell_bytes(rows, row, 1)};
        g_ptr_array_add(samples, g_memdup2(&sample, sizeof sample));
    }
    return samples;
}
