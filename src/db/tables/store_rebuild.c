/* Notices that a campaign's program or one of its libraries has changed, and acts on it. */
#include "db/tables/store_campaigns.h"

#include "common/base/error.h"
#include "common/base/files.h"
#include "db/sql_query.h"

/* $2 and $3 are the program's hash and the modules as they are now. Returns the hashes that have been replaced. */
static const char compare_sql[] =
    "WITH old AS (SELECT program_hash, modules FROM aafl.campaigns WHERE id = $1 FOR NO KEY UPDATE),"
    " saved AS (UPDATE aafl.campaigns c SET program_hash = $2, modules = $3 FROM old"
    "           WHERE c.id = $1 AND (old.program_hash, old.modules) <> ($2, $3)"
    "           RETURNING pg_notify('" CHANNEL_WORK "', c.id::text))"
    " SELECT json_agg(hash) FROM ("
    "     SELECT program_hash AS hash FROM old WHERE program_hash <> $2"
    "     UNION SELECT was.hash FROM old, jsonb_to_recordset(old.modules) AS was (path text, hash text)"
    "           JOIN jsonb_to_recordset($3) AS present (path text, hash text) USING (path)"
    "           WHERE was.hash <> present.hash) replaced";

static const char retire_sql[] =
    "UPDATE aafl.blockers SET state = 'obsolete', reason = 'its module was rebuilt', forced = false,"
    "     lease_token = NULL, finished_at = now()"
    " WHERE campaign_id = $1 AND state IN ('waiting', 'active', 'failed') AND $2::jsonb ? (record->>'module_hash')";

static const char reopen_sql[] =
    "UPDATE aafl.blockers SET state = 'waiting', reason = 'reopened, as the target was rebuilt', attempts = 0,"
    "     lease_token = NULL, finished_at = NULL"
    " WHERE campaign_id = $1 AND state IN ('active', 'failed')";

static const char retire_guards_sql[] = "UPDATE aafl.guards SET state = 'obsolete', reason = 'the target was rebuilt' "
                                        "WHERE campaign_id = $1 AND state = 'open'";

static const char replay_sql[] =
    "WITH replayed AS ("
    "     INSERT INTO aafl.solutions (campaign_id, build, input_hash, blocker_key, guard_key, method, quick, replay)"
    "     SELECT c.id, c.build + 1, s.input_hash, s.blocker_key, s.guard_key, s.method, s.quick, true"
    "     FROM aafl.campaigns c JOIN aafl.solutions s ON s.campaign_id = c.id AND s.build = c.build"
    "     WHERE c.id = $1 ORDER BY s.number, s.id)"
    " UPDATE aafl.campaigns SET build = build + 1"
    " WHERE id = $1 RETURNING pg_notify('" CHANNEL_SOLUTIONS "', id::text)";

/* A module that is no longer there is forgotten. */
static json_object *hash_again(const json_object *modules)
{
    json_object *present = json_object_new_array();
    for (size_t i = 0; i < json_object_array_length(modules); i++) {
        const char *path = json_text(json_object_array_get_idx(modules, i), "path");
        g_autofree char *hash = path ? sha256_of_file(path, NULL) : NULL;
        if (!hash)
            continue;
        json_object *module = json_object_new_object();
        json_set_text(module, "path", path);
        json_set_text(module, "hash", hash);
        json_object_array_add(present, module);
    }
    return present;
}

static bool record_build(Store *store, int64_t campaign, const char *program_hash, json_object *modules, bool *rebuilt,
                         GError **error)
{
    g_autoptr(PGresult) compared =
        query(store, error, compare_sql, P_INTEGER(campaign), P_TEXT(program_hash), P_JSON(modules));
    if (!compared)
        return false;
    g_autofree char *replaced = cell_text(compared, 0, 0);
    *rebuilt = replaced != NULL;
    return !replaced || (execute(store, error, retire_sql, P_INTEGER(campaign), P_TEXT(replaced)) &&
                         execute(store, error, reopen_sql, P_INTEGER(campaign)) &&
                         execute(store, error, retire_guards_sql, P_INTEGER(campaign)) &&
                         execute(store, error, replay_sql, P_INTEGER(campaign)));
}

bool store_campaign_check_build(Store *store, int64_t campaign, json_object *modules, bool *rebuilt, GError **error)
{
    g_autoptr(PGresult) known = query(
        store, error, "SELECT program, program_hash, modules FROM aafl.campaigns WHERE id = $1", P_INTEGER(campaign));
    if (!known)
        return false;
    if (!PQntuples(known))
        return fail(error, "the campaign is no longer in the database; start it again");

    g_autofree char *program = cell_text(known, 0, 0);
    g_autofree char *hash = sha256_of_file(program, NULL);
    if (!hash) /* the linker may be at work */
        hash = cell_text(known, 0, 1);
    g_autoptr(json_object) known_modules = cell_json(known, 0, 2);
    bool surveyed = json_object_is_type(modules, json_type_array) && json_object_array_length(modules) > 0;
    g_autoptr(json_object) present = surveyed ? json_object_get(modules) : hash_again(known_modules);

    bool changed = false;
    if (!transaction_begin(store, error) ||
        !transaction_end(store, record_build(store, campaign, hash, present, &changed, error), error))
        return false;
    if (rebuilt)
        *rebuilt = changed;
    return true;
}
