#include "db/tables/store_blind_spots.h"

#include "db/sql_query.h"

bool store_blind_spots_set(Store *store, int64_t campaign, json_object *records, GError **error)
{
    return !records ||
           execute(store, error, "UPDATE aafl.campaigns SET blind_spots = $2 WHERE id = $1 AND blind_spots <> $2",
                   P_INTEGER(campaign), P_JSON(records));
}
