#include "db/tables/store_templates.h"

#include "common/records/template_file.h"
#include "db/sql_query.h"

#define UPSERT_UNLESS_SAME                                                                                             \
    "INSERT INTO aafl.templates AS t (record) SELECT value FROM jsonb_array_elements($1::jsonb)"                       \
    " ON CONFLICT (name) DO UPDATE SET record = excluded.record, stored_at = now()"                                    \
    " WHERE t.record - 'origin' <> excluded.record - 'origin'"

#define IS_STARTER "t.record->>'origin' = 'starter'"

static const char starters_sql[] =
    "WITH dropped AS (DELETE FROM aafl.templates t WHERE " IS_STARTER
    "     AND name NOT IN (SELECT value->>'name' FROM jsonb_array_elements($1::jsonb)))" UPSERT_UNLESS_SAME
    " AND " IS_STARTER;

bool store_templates_set_starters(Store *store, json_object *starters, GError **error)
{
    return execute(store, error, starters_sql, P_JSON(starters));
}

static bool put_batch(Store *store, json_object *templates, size_t first, int64_t *changed, GError **error)
{
    g_autoptr(json_object) batch = json_object_new_array();
    for (size_t i = first; i < MIN(first + STORE_TEMPLATES_BATCH, json_count(templates)); i++)
        json_object_array_add(batch, json_object_get(json_object_array_get_idx(templates, i)));
    g_autoptr(PGresult) rows = query(store, error, UPSERT_UNLESS_SAME " RETURNING 1", P_JSON(batch));
    *changed += rows ? PQntuples(rows) : 0;
    return rows != NULL;
}

bool store_templates_put(Store *store, json_object *templates, int64_t *changed, GError **error)
{
    *changed = 0;
    if (!transaction_begin(store, error))
        return false;
    bool ok = true;
    for (size_t first = 0; ok && first < json_count(templates); first += STORE_TEMPLATES_BATCH)
        ok = put_batch(store, templates, first, changed, error);
    return transaction_end(store, ok, error);
}

bool store_template_remove(Store *store, const char *name, GError **error)
{
    return execute(store, error, "DELETE FROM aafl.templates t WHERE name = $1 AND NOT " IS_STARTER, P_TEXT(name));
}

/* Frees the rows. jsonb orders members by their length; people want the name first. */
static json_object *templates_from_rows(PGresult *rows)
{
    if (!rows)
        return NULL;
    json_object *templates = json_object_new_array();
    for (int row = 0; row < PQntuples(rows); row++) {
        g_autoptr(json_object) record = cell_json(rows, row, 0);
        json_object *template = json_append_map(templates);
        json_share(template, record, "name", "tags", "method", "description", "example", "origin", "edges_gained",
                   NULL);
        if (json_member(record, "recipient"))
            json_share(template, record, "recipient", NULL);
        if (PQnfields(rows) > 1)
            json_set_number(template, "similarity", g_ascii_strtod(PQgetvalue(rows, row, 1), NULL));
    }
    PQclear(rows);
    return templates;
}

json_object *store_templates_match(Store *store, Tags tags, Retrieval retrieval, GError **error)
{
    g_autoptr(json_object) names = tags_to_json(tags);
    return templates_from_rows(query(store, error, "SELECT record, similarity FROM aafl.similar_templates($1, $2, $3)",
                                     P_JSON(names), P_NUMBER(retrieval.threshold), P_INTEGER(retrieval.most)));
}

json_object *store_templates_named(Store *store, const char *name, GError **error)
{
    return templates_from_rows(query(store, error, "SELECT record FROM aafl.templates WHERE name = $1", P_TEXT(name)));
}

json_object *store_templates_after(Store *store, const char *name, GError **error)
{
    return templates_from_rows(query(store, error,
                                     "SELECT record FROM aafl.templates WHERE name > $1 ORDER BY name LIMIT $2",
                                     P_TEXT(name), P_INTEGER(STORE_TEMPLATES_BATCH)));
}

bool store_has_memory(const Settings *settings)
{
    return settings_text(settings, SETTING_POSTGRES_DSN) ||
           store_has_private_cluster(settings_template_directory(settings));
}

Store *store_open_memory(const Settings *settings, GError **error)
{
    g_autoptr(json_object) starters = templates_starters(error);
    g_autoptr(Store) store = starters ? store_open(settings_text(settings, SETTING_POSTGRES_DSN),
                                                   settings_template_directory(settings), error)
                                      : NULL;
    return store && store_templates_set_starters(store, starters, error) ? g_steal_pointer(&store) : NULL;
}
