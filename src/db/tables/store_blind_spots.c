#include "db/tables/store_blind_spots.h"

#include "db/sql_query.h"

bool store_blind_spots_set(Store *store, int64_t campaign, json_object *records, GError **error)
{
    return !records ||
           execute(store, error, "UPDATE aafl.campaigns SET blind_spots = $2 WHERE id = $1 AND blind_spots <> $2",
                   P_INTEGER(campaign), P_JSON(records));
}

bool store_blind_spots_fill(Store *store, json_object *campaigns, GError **error)
{
    g_autoptr(json_object) ids = json_object_new_array();
    json_each (campaign, campaigns)
        json_object_array_add(ids, json_object_get(json_member(campaign, "id")));
    g_autoptr(PGresult) rows = query(store, error,
                                     "SELECT coalesce(blind_spots, '[]')"
                                     " FROM jsonb_array_elements_text($1) WITH ORDINALITY AS wanted (id, position)"
                                     " LEFT JOIN aafl.campaigns ON campaigns.id = wanted.id::bigint ORDER BY position",
                                     P_JSON(ids));
    for (int row = 0; rows && row < PQntuples(rows); row++)
        json_object_object_add(json_object_array_get_idx(campaigns, (size_t)row), "blind_spots",
                               cell_json(rows, row, 0));
    return rows != NULL;
}
