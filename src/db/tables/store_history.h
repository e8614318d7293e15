/* What the views read beyond store_status(). docs/formats.md lists the members. */
#pragma once

#include "common/base/json_helpers.h"
#include "db/store.h"

/* An SQL expression: for how many seconds the campaign `c` had run at a moment, leaving out its pauses. */
#define SECONDS_RUN(moment) "(SELECT seconds FROM aafl.seconds_run(c.id, c.created_at, " moment "))"

typedef struct {
    const char *project, *uuid; /* NULL for any */
    bool detailed;              /* with the timeline, the harnesses and the findings */
} ArenaQuery;

/* Unless a uuid is given: of each project, the runs that are under way and the latest. */
json_object *store_arenas_status(Store *store, const ArenaQuery *wanted, GError **error);

/* {program, working_directory, input_file, extension, loader_environment, payloads_unsettled, census, uncovered},
 * which only a report needs. */
json_object *store_campaign_details(Store *store, int64_t campaign, GError **error);

/* {landings, gains}: when a campaign's solutions gained edges, and at which branches. */
json_object *store_campaign_gains(Store *store, int64_t campaign, GError **error);

/* *input is the one that reaches the blocker, or NULL if it is not kept. */
bool store_blocker_input(Store *store, int64_t campaign, const char *key, GBytes **input, GError **error);

/* {functions, unentered, uncovered, inputs, remaining, failure} */
bool store_census_save(Store *store, int64_t campaign, json_object *record, GError **error);
