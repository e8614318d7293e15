#include "db/tables/store_blockers.h"

#include "common/base/corpus.h"
#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/base/log.h"
#include "db/sql_query.h"
#include "db/tables/blocker_row.h"

/* A survey beyond either limit takes further round trips. */
#define BATCH_BYTES (4 << 20)
#define BATCH_BLOCKERS 2000

/* Whether a known blocker starts afresh; $5 is `force`. */
#define REOPEN "(b.state IN ('taken', 'obsolete') OR ($5 AND b.state <> 'active'))"

/* $3 says where each input lies in $4. A new input cuts the backoff to a quarter, however many more follow it. */
static const char offer_sql[] =
    "WITH stored AS ("
    "     INSERT INTO aafl.inputs (hash, content)"
    "     SELECT hash, substring($4::bytea FROM start + 1 FOR size)"
    "     FROM jsonb_to_recordset($3) AS i (hash text, start integer, size integer) ON CONFLICT DO NOTHING),"
    " offered AS ("
    "     INSERT INTO aafl.blockers AS b (campaign_id, key, record, severity, score, input_hash, forced, state, reason)"
    "     SELECT $1, record->>'key', record, (record->>'severity')::aafl.severity, (record->>'score')::float8, input,"
    "            $5, 'waiting', CASE WHEN $5 THEN 'forced with --address' ELSE 'not tried yet' END"
    "     FROM jsonb_to_recordset($2) AS o (record jsonb, input text)"
    "     ON CONFLICT (campaign_id, key) DO UPDATE SET"
    "         record = excluded.record, severity = excluded.severity, score = excluded.score,"
    "         input_hash = excluded.input_hash, forced = b.forced OR $5,"
    "         retry_at = CASE WHEN b.state = 'failed' AND b.input_hash <> excluded.input_hash"
    "                    THEN least(b.retry_at, b.finished_at + b.backoff / 4) ELSE b.retry_at END,"
    "         state = CASE WHEN " REOPEN " THEN 'waiting' ELSE b.state END,"
    "         reason = CASE WHEN " REOPEN " THEN excluded.reason ELSE b.reason END,"
    "         attempts = CASE WHEN " REOPEN " THEN 0 ELSE b.attempts END,"
    "         lease_token = CASE WHEN " REOPEN " THEN NULL ELSE b.lease_token END,"
    "         finished_at = CASE WHEN " REOPEN " THEN NULL ELSE b.finished_at END"
    "     WHERE " REOPEN " OR (b.state <> 'solved'"
    "           AND (b.record, b.input_hash) <> (excluded.record, excluded.input_hash))"
    "     RETURNING xmax = 0 AS added)"
    " SELECT count(*) FILTER (WHERE added),"
    "        CASE WHEN count(*) > 0 THEN pg_notify('" CHANNEL_WORK "', $1::bigint::text) END FROM offered";

typedef struct {
    json_object *blockers;
    json_object *inputs;
    GByteArray *contents;
    GHashTable *hash_of_path; /* borrows both, from the Blockers and from `inputs` */
} Batch;

static Batch *batch_new(void)
{
    Batch *batch = g_new(Batch, 1);
    *batch = (Batch){json_object_new_array(), json_object_new_array(), g_byte_array_new(),
                     g_hash_table_new(g_str_hash, g_str_equal)};
    return batch;
}

static void batch_free(Batch *batch)
{
    json_object_put(batch->blockers);
    json_object_put(batch->inputs);
    g_byte_array_unref(batch->contents);
    g_hash_table_unref(batch->hash_of_path);
    g_free(batch);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Batch, batch_free)

/* Returns the input's hash, or NULL if it cannot be read. */
static const char *batch_add_input(Batch *batch, char *path)
{
    const char *known = g_hash_table_lookup(batch->hash_of_path, path);
    if (known)
        return known;
    g_autofree char *content = NULL;
    gsize size = 0;
    if (!g_file_get_contents(path, &content, &size, NULL))
        return NULL;
    size = MIN(size, TARGET_MAX_INPUT_BYTES); /* as afl-fuzz cuts a seed */
    g_autofree char *hash = sha256_of_bytes(content, size);
    json_object *input = json_object_new_object();
    json_set_text(input, "hash", hash);
    json_set_integer(input, "start", batch->contents->len);
    json_set_integer(input, "size", (int64_t)size);
    json_object_array_add(batch->inputs, input);
    g_byte_array_append(batch->contents, (const guint8 *)content, (guint)size);
    g_hash_table_insert(batch->hash_of_path, path, (char *)json_text(input, "hash"));
    return json_text(input, "hash");
}

static void batch_add(Batch *batch, const Blocker *blocker)
{
    const char *hash = blocker->input ? batch_add_input(batch, blocker->input) : NULL;
    if (!hash) {
        log_debug("the input of blocker %s has gone; it waits for the next survey", blocker->key);
        return;
    }
    json_object *offer = json_object_new_object();
    json_object_object_add(offer, "record", blocker_record(blocker));
    json_set_text(offer, "input", hash);
    json_object_array_add(batch->blockers, offer);
}

static bool batch_is_full(const Batch *batch)
{
    return batch->contents->len >= BATCH_BYTES || json_object_array_length(batch->blockers) >= BATCH_BLOCKERS;
}

bool store_blockers_offer(Store *store, int64_t campaign, const GPtrArray *blockers, bool force, unsigned *added,
                          GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    unsigned total = 0;
    for (unsigned next = 0; next < blockers->len;) {
        g_autoptr(Batch) batch = batch_new();
        for (; next < blockers->len && !batch_is_full(batch); next++) {
            const Blocker *blocker = blockers->pdata[next];
            if (g_hash_table_add(seen, blocker->key))
                batch_add(batch, blocker);
        }
        g_autoptr(GBytes) contents = g_bytes_new_static(batch->contents->data, batch->contents->len);
        g_autoptr(PGresult) result = query(store, error, offer_sql, P_INTEGER(campaign), P_JSON(batch->blockers),
                                           P_JSON(batch->inputs), P_BYTES(contents), P_FLAG(force));
        if (!result)
            return false;
        total += (unsigned)cell_integer(result, 0, 0);
    }
    if (added)
        *added = total;
    /* Until autovacuum came by, claims would follow plans that were made for a far smaller queue. */
    return total < BATCH_BLOCKERS || execute(store, error, "ANALYZE (SKIP_LOCKED) aafl.blockers", P_NONE);
}

char **store_blockers_open_keys(Store *store, int64_t campaign, GError **error)
{
    g_autoptr(PGresult) rows =
        query(store, error,
              "SELECT key FROM aafl.blockers WHERE campaign_id = $1 AND state IN ('waiting', 'active', 'failed')",
              P_INTEGER(campaign));
    if (!rows)
        return NULL;
    char **keys = g_new0(char *, (gsize)PQntuples(rows) + 1);
    for (int row = 0; row < PQntuples(rows); row++)
        keys[row] = cell_text(rows, row, 0);
    return keys;
}

bool store_blockers_mark_taken(Store *store, int64_t campaign, char *const *keys, GError **error)
{
    if (!keys || !*keys)
        return true;
    g_autoptr(json_object) list = json_object_new_object();
    json_set_texts(list, "keys", keys);
    return execute(store, error,
                   "UPDATE aafl.blockers SET state = 'taken', reason = 'an input in the fuzzer''s queue takes it',"
                   "     forced = false, lease_token = NULL, finished_at = now()"
                   " WHERE campaign_id = $1 AND state IN ('waiting', 'active', 'failed')"
                   " AND key = ANY (ARRAY(SELECT jsonb_array_elements_text($2::jsonb->'keys')))",
                   P_INTEGER(campaign), P_JSON(list));
}

#define UNTRIED "campaign_id = $1 AND state = 'waiting' AND attempts = 0 AND NOT forced"

static const char drop_unlisted_sql[] =
    "WITH unlisted AS ("
    "     SELECT key FROM aafl.blockers WHERE " UNTRIED " EXCEPT SELECT jsonb_array_elements_text($2::jsonb->'keys')"
    "     EXCEPT SELECT blocker_key FROM aafl.solutions WHERE campaign_id = $1)"
    " DELETE FROM aafl.blockers"
    " WHERE " UNTRIED " AND key IN (SELECT key FROM unlisted) AND (SELECT count(*) FROM unlisted) > $3";

bool store_blockers_drop_unlisted(Store *store, int64_t campaign, const GPtrArray *listed, unsigned slack,
                                  GError **error)
{
    g_autoptr(json_object) list = json_object_new_object();
    json_object *keys = json_list(list, "keys");
    each_of (const Blocker, blocker, listed)
        json_append_text(keys, blocker->key);
    return execute(store, error, drop_unlisted_sql, P_INTEGER(campaign), P_JSON(list), P_INTEGER(slack));
}
