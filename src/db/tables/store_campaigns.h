/* Campaigns, as aafl-stalld records them. */
#pragma once

#include "common/base/json_helpers.h"
#include "db/store.h"

/* Solvers leave a campaign alone after three missed heartbeats. */
#define STORE_HEARTBEAT_SECONDS 10

typedef struct {
    const char *name;   /* the project; NULL keeps the earlier name, at first that of the output or corpus */
    const char *output; /* OUT; it must exist */
    const char *program;
    json_object *target; /* as from target_to_json(), with only the variables that may be stored */
    int64_t next_number; /* how many files the peer directory holds already */
    bool harvest;
    double age; /* the seconds for which it has run already, while the database started */
} CampaignStart;

typedef struct {
    const char *stall_reason; /* NULL unless stalled */
    int64_t edges, total_edges, execs, cycles, corpus, crashes, hangs;
    double execs_per_second;
    double fuzzer_seconds, aafl_seconds, taken_seconds; /* of one core, since the last figures */
    double last_edge_at;                                /* seconds since the epoch; 0 if unknown */
} CampaignFigures;

/*
 * Creates or resumes the campaign of an output directory, and returns its id, or 0 on failure. It includes
 * store_campaign_check_build(). The caller makes sure that no other aafl-stalld serves the directory.
 */
int64_t store_campaign_start(Store *store, const CampaignStart *start, bool *rebuilt, GError **error);
bool store_campaign_end(Store *store, int64_t campaign, GError **error);

/* At least every STORE_HEARTBEAT_SECONDS. NULL figures keep the last ones. The timeline thins itself. */
bool store_campaign_heartbeat(Store *store, int64_t campaign, const CampaignFigures *figures, GError **error);

/*
 * Hashes the program, and takes the `modules` of a survey (NULL: hashes the known ones again). If any has changed,
 * its blockers become obsolete, other failures are reopened, and every solution is pending again under a new number.
 * Call it after each survey, before store_blockers_offer(). `rebuilt` may be NULL.
 */
bool store_campaign_check_build(Store *store, int64_t campaign, json_object *modules, bool *rebuilt, GError **error);

/* The target has printed the marker. An earlier time for the same text stands. */
bool store_campaign_accept(Store *store, int64_t campaign, const char *marker, GError **error);

/* Sets *campaign to the id of an output directory's campaign, or to 0 if it has none in this database. */
bool store_campaign_find(Store *store, const char *output, int64_t *campaign, GError **error);

/* An array of objects with `id`, `name`, `target`, `program`, `program_hash`, `modules`, `solver_seats` and `harvest`.
 */
json_object *store_campaigns_live(Store *store, GError **error);
