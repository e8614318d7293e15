#include "db/tables/store_campaigns.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/corpus.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "db/sql_query.h"
#include "db/store_connection.h"
#include "db/tables/store_history.h"

static char *id_path(const char *output)
{
    g_autofree char *state = store_state_directory_of(output);
    return g_build_filename(state, "id", NULL);
}

/* NULL if the directory has none. */
static char *read_id(const char *output)
{
    g_autofree char *path = id_path(output);
    g_autofree char *uuid = NULL;
    if (!g_file_get_contents(path, &uuid, NULL, NULL) || !g_uuid_string_is_valid(g_strstrip(uuid)))
        return NULL;
    return g_steal_pointer(&uuid);
}

static char *write_new_id(const char *output, GError **error)
{
    g_autofree char *state = store_state_directory_of(output);
    g_autofree char *path = id_path(output);
    g_autofree char *uuid = g_uuid_string_random();
    g_autofree char *line = g_strconcat(uuid, "\n", NULL);
    GFileSetContentsFlags flags = G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE;
    if (!make_directory(state, 0700, error) || !g_file_set_contents_full(path, line, -1, flags, 0600, error))
        return NULL;
    return g_steal_pointer(&uuid);
}

/* A moved directory stays the same campaign, but a copy that shares the original's database must become another. */
static bool check_for_copy(Store *store, const char *output, const char *uuid, bool *is_copy, GError **error)
{
    g_autofree char *state = store_state_directory_of(output);
    if (store->cluster && cluster_is_in(store->cluster, state))
        return true;
    g_autoptr(PGresult) other = query(store, error,
                                      "SELECT host = $2, output, id IN (SELECT id FROM aafl.live_campaigns)"
                                      " FROM aafl.campaigns WHERE uuid = $1 AND (host, output) <> ($2, $3)",
                                      P_TEXT(uuid), P_TEXT(g_get_host_name()), P_TEXT(output));
    if (other && PQntuples(other)) {
        g_autofree char *other_output = cell_text(other, 0, 1);
        g_autofree char *other_uuid = read_id(other_output);
        *is_copy = cell_flag(other, 0, 0) ? g_strcmp0(other_uuid, uuid) == 0 : cell_flag(other, 0, 2);
    }
    return other != NULL;
}

static char *identify(Store *store, const char *output, GError **error)
{
    g_autofree char *uuid = read_id(output);
    bool is_copy = false;
    if (uuid && !check_for_copy(store, output, uuid, &is_copy, error))
        return NULL;
    return uuid && !is_copy ? g_steal_pointer(&uuid) : write_new_id(output, error);
}

/* The program's hash is left for store_campaign_check_build() to compare. */
static const char start_sql[] =
    "WITH run AS (SELECT now() - make_interval(secs => $11) AS began),"
    " paused AS (INSERT INTO aafl.pauses SELECT id, coalesce(ended_at, heartbeat_at), began FROM aafl.campaigns, run"
    "            WHERE uuid = $1 AND coalesce(ended_at, heartbeat_at) < began)"
    " INSERT INTO aafl.campaigns AS c (uuid, name, host, output, target, program, program_hash, next_number, harvest,"
    "     created_at, started_at)"
    " VALUES ($1, coalesce($2, $3), $4, $5, $6, $7, $8, $9, $10, (SELECT began FROM run), (SELECT began FROM run))"
    " ON CONFLICT (uuid) DO UPDATE SET name = coalesce($2, c.name), host = $4, output = $5, target = $6, program = $7,"
    "     next_number = greatest(c.next_number, $9), harvest = $10, stall_reason = NULL, activity = '{}',"
    "     started_at = excluded.started_at, heartbeat_at = now(), ended_at = NULL"
    " RETURNING id, pg_notify('" CHANNEL_WORK "', id::text)";

int64_t store_campaign_start(Store *store, const CampaignStart *start, bool *rebuilt, GError **error)
{
    g_autofree char *output = realpath(start->output, NULL);
    if (!output) {
        fail_errno(error, "cannot use the output directory %s", start->output);
        return 0;
    }
    g_autofree char *hash = sha256_of_file(start->program, error);
    g_autofree char *uuid = hash ? identify(store, output, error) : NULL;
    if (!uuid)
        return 0;
    g_autofree char *known = corpus_or_output(output), *default_name = g_path_get_basename(known);
    g_autoptr(PGresult) row =
        query(store, error, start_sql, P_TEXT(uuid), P_TEXT(start->name), P_TEXT(default_name),
              P_TEXT(g_get_host_name()), P_TEXT(output), P_JSON(start->target), P_TEXT(start->program), P_TEXT(hash),
              P_INTEGER(start->next_number), P_FLAG(start->harvest), P_NUMBER(start->age));
    if (!row)
        return 0;
    int64_t campaign = cell_integer(row, 0, 0);
    return store_campaign_check_build(store, campaign, NULL, rebuilt, error) ? campaign : 0;
}

bool store_campaign_end(Store *store, int64_t campaign, GError **error)
{
    return execute(store, error, "UPDATE aafl.campaigns SET ended_at = now(), stall_reason = NULL WHERE id = $1",
                   P_INTEGER(campaign));
}

/* Solvers are told only when this heartbeat brings the campaign back to life. */
static const char heartbeat_sql[] = "UPDATE aafl.campaigns SET heartbeat_at = now() WHERE id = $1"
                                    " RETURNING CASE WHEN id NOT IN (SELECT id FROM aafl.live_campaigns)"
                                    "           THEN pg_notify('" CHANNEL_WORK "', id::text) END";

/* Samples are a hundredth of the campaign's age apart, so their number grows with its logarithm. */
// clang-format off
static const char figures_sql[] =
    "WITH c AS (UPDATE aafl.campaigns SET stall_reason = $2, edges = $3, total_edges = $4, execs = $5, cycles = $6,"
    "               corpus = $7, crashes = $8, hangs = $9, execs_per_second = $10,"
    "               fuzzer_seconds = fuzzer_seconds + $11, aafl_seconds = aafl_seconds + $12,"
    "               taken_seconds = taken_seconds + $13,"
    "               last_edge_at = greatest(last_edge_at, to_timestamp(nullif($14::float8, 0)))"
    "           WHERE id = $1 RETURNING id, edges, execs, corpus, crashes, created_at)"
    " INSERT INTO aafl.samples (campaign_id, edges, execs, corpus, crashes)"
    " SELECT id, edges, execs, corpus, crashes FROM c WHERE edges > 0 AND NOT EXISTS ("
    "     SELECT FROM aafl.samples WHERE campaign_id = $1"
    "     AND taken_at > now() - interval '1 second'"
    "         * greatest(CASE WHEN edges = c.edges THEN 4 ELSE 1 END, " SECONDS_RUN("now()") " / 100))";
// clang-format on

bool store_campaign_heartbeat(Store *store, int64_t campaign, const CampaignFigures *figures, GError **error)
{
    if (!execute(store, error, heartbeat_sql, P_INTEGER(campaign)))
        return false;
    return !figures || execute(store, error, figures_sql, P_INTEGER(campaign), P_TEXT(figures->stall_reason),
                               P_INTEGER(figures->edges), P_INTEGER(figures->total_edges), P_INTEGER(figures->execs),
                               P_INTEGER(figures->cycles), P_INTEGER(figures->corpus), P_INTEGER(figures->crashes),
                               P_INTEGER(figures->hangs),
                               P_NUMBER(isfinite(figures->execs_per_second) ? figures->execs_per_second : 0),
                               P_NUMBER(figures->fuzzer_seconds), P_NUMBER(figures->aafl_seconds),
                               P_NUMBER(figures->taken_seconds), P_NUMBER(figures->last_edge_at));
}

bool store_campaign_find(Store *store, const char *output, int64_t *campaign, GError **error)
{
    g_autofree char *path = id_path(output);
    if (access(path, R_OK) < 0 && errno == EACCES)
        return fail_usage(error, "may not read %s; run as the user who runs the campaign", path);
    g_autofree char *uuid = read_id(output);
    g_autoptr(PGresult) found = query(store, error, "SELECT id FROM aafl.campaigns WHERE uuid = $1", P_TEXT(uuid));
    if (!found)
        return false;
    *campaign = PQntuples(found) ? cell_integer(found, 0, 0) : 0;
    return true;
}

json_object *store_campaigns_live(Store *store, GError **error)
{
    g_autoptr(PGresult) result =
        query(store, error,
              "SELECT coalesce(json_agg(c), '[]') FROM ("
              "    SELECT id, name, target, program, program_hash, modules, solver_seats, harvest"
              "    FROM aafl.campaigns JOIN aafl.live_campaigns USING (id) ORDER BY id) c",
              P_NONE);
    return result ? cell_json(result, 0, 0) : NULL;
}

bool store_campaign_accept(Store *store, int64_t campaign, const char *marker, GError **error)
{
    return execute(store, error,
                   "UPDATE aafl.campaigns SET accept_marker = $2, accepted_at = now()"
                   " WHERE id = $1 AND accept_marker IS DISTINCT FROM $2",
                   P_INTEGER(campaign), P_TEXT(marker));
}
