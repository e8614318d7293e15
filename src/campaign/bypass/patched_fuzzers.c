#include "campaign/bypass/patched_fuzzers.h"

#include <math.h>

#include "campaign/bypass/patched_campaign.h"
#include "campaign/fuzzers/fuzzer_group.h"
#include "common/base/duration.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/job/job.h"

#define FORCING_SECONDS 120
#define LEAST_SECONDS_BETWEEN_STARTS 2.0
#define FAILURES_TO_CLOSE 3

struct Explorers {
    const CampaignContext *context;
    Guards *guards;
    Mender *mender;
    char *copies;
    Job *forcing;
    Plan *plan;
    Fleet *fleet;
    unsigned generation;              /* of the guards in the copies */
    double not_before;                /* of the next start */
    double started, starting_seconds; /* of the last start; the time until its fuzzers had begun */
    int fuzzing;                      /* the fuzzers that have had a core since `counted` */
    double counted;
    bool begun;
    char *failure;     /* of the last start, until it is dealt with */
    unsigned failures; /* in a row */
    GHashTable *sound; /* keys of the guards with which the fuzzers have begun */
    bool warned;
};

static void stop(Explorers *explorers)
{
    explorers->begun = false;
    mender_follow(explorers->mender, NULL);
    g_clear_pointer(&explorers->forcing, job_free);
    g_clear_pointer(&explorers->fleet, fleet_free);
    g_clear_pointer(&explorers->plan, plan_free);
    remove_tree(explorers->copies);
}

Explorers *explorers_new(const CampaignContext *context, Guards *guards, Mender *mender)
{
    Explorers *explorers = g_new(Explorers, 1);
    *explorers = (Explorers){context,
                             guards,
                             mender,
                             forced_copies_directory(context->plan),
                             .not_before = -INFINITY,
                             .sound = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    remove_tree(explorers->copies);
    return explorers;
}

void explorers_free(Explorers *explorers)
{
    if (!explorers)
        return;
    stop(explorers);
    g_hash_table_unref(explorers->sound);
    g_free(explorers->failure);
    g_free(explorers->copies);
    g_free(explorers);
}

static void on_failure(const GError *error, void *data)
{
    Explorers *explorers = data;
    if (!explorers->failure)
        explorers->failure = g_strdup(error ? error->message : "afl-fuzz ended");
    explorers->context->wake(explorers->context->wake_data);
}

static void on_begun(void *data)
{
    Explorers *explorers = data;
    const GPtrArray *open = explorers->guards->open;
    for (unsigned i = 0; i < open->len && explorers->generation == explorers->guards->generation; i++)
        g_hash_table_add(explorers->sound, g_strdup(((const Guard *)open->pdata[i])->branch->key));
    explorers->failures = 0;
    explorers->begun = true;
    explorers->starting_seconds = seconds_now() - explorers->started;
    mender_follow(explorers->mender, explorers->plan->output);
    explorers->context->wake(explorers->context->wake_data);
}

static void on_forced(json_object *done, const GError *failure, void *data)
{
    Explorers *explorers = data;
    g_clear_pointer(&explorers->forcing, job_free);
    g_autoptr(GError) error = NULL;
    if (!failure && (explorers->plan = forced_plan(explorers->context, done, &error)))
        explorers->fleet = fleet_start(explorers->context->loop, explorers->plan,
                                       (FleetEvents){on_begun, on_failure, explorers}, &error);
    if (!explorers->fleet)
        on_failure(failure ? failure : error, explorers);
}

static void start(Explorers *explorers)
{
    const Plan *plan = explorers->context->plan;
    stop(explorers);
    explorers->generation = explorers->guards->generation;
    explorers->started = seconds_now();
    explorers->not_before = explorers->started + LEAST_SECONDS_BETWEEN_STARTS;
    g_autoptr(json_object) request =
        job_request_new("force", target_to_json(plan->target), (char *[]){NULL}, FORCING_SECONDS);
    json_object_object_add(request, "guards", guards_to_json(explorers->guards->open));
    json_set_text(request, "output", explorers->copies);
    json_set_text(request, "cmplog", g_strcmp0(plan->cmplog, plan->target->program) != 0 ? plan->cmplog : NULL);
    g_autoptr(GError) error = NULL;
    if (!(explorers->forcing = job_start(explorers->context->loop, request, NULL, on_forced, explorers, &error)))
        on_failure(error, explorers);
}

/* A copy that afl-fuzz refuses is put down to the guards that are new in it, until the next run. */
static void deal_with_failure(Explorers *explorers)
{
    g_autofree char *failure = g_steal_pointer(&explorers->failure);
    g_autofree char *reason = g_strconcat("its forced copy cannot be fuzzed: ", failure, NULL);
    bool refused = explorers->fleet != NULL;
    stop(explorers);
    log_fields(explorers->failures++ == 0 ? LEVEL_WARNING : LEVEL_DEBUG, NULL,
               "cannot fuzz behind guards: %s; trying again", failure);
    explorers->not_before = seconds_now() + ldexp(1, (int)MIN(explorers->failures, 8));
    const GPtrArray *open = explorers->guards->open;
    for (unsigned i = open->len; refused && explorers->failures >= FAILURES_TO_CLOSE && i-- > 0;) {
        const char *key = ((const Guard *)open->pdata[i])->branch->key;
        if (!g_hash_table_contains(explorers->sound, key))
            guards_close(explorers->guards, key, reason, false, NULL); /* else at the next failure */
    }
}

static bool must_start(const Explorers *explorers)
{
    bool current = (explorers->fleet || explorers->forcing) && explorers->generation == explorers->guards->generation;
    return !current && explorers->guards->open->len > 0 && seconds_now() >= explorers->not_before &&
           !forced_obstacle(explorers->context->plan);
}

static Demand demand(void *data)
{
    const Explorers *explorers = data;
    Demand demand = explorers->fleet ? fleet_demand(explorers->fleet) : (Demand){0};
    /* More finds would only push others out of the backlog. */
    if (mender_is_swamped(explorers->mender))
        demand.wanted = demand.held;
    demand.urgent = guards_have_new(explorers->guards);
    if (explorers->forcing) {
        demand.wanted = demand.held = 1;
    } else if (must_start(explorers)) {
        demand.wanted = MAX(demand.wanted, 1);
        demand.seconds = explorers->starting_seconds;
    }
    return demand;
}

static void count_time(Explorers *explorers, int seats)
{
    double now = seconds_now();
    explorers->guards->fuzzed += explorers->fuzzing * (now - explorers->counted);
    explorers->fuzzing = explorers->begun ? seats : 0;
    explorers->counted = now;
}

static void grant(void *data, int seats)
{
    Explorers *explorers = data;
    const char *obstacle = explorers->guards->open->len > 0 ? forced_obstacle(explorers->context->plan) : NULL;
    if (obstacle && !explorers->warned)
        log_warning("nothing can fuzz behind the guards, because %s", obstacle);
    explorers->warned |= obstacle != NULL;
    if (explorers->failure)
        deal_with_failure(explorers);
    else if (explorers->guards->open->len == 0 && (explorers->fleet || explorers->forcing))
        stop(explorers);
    else if (seats > 0 && must_start(explorers))
        start(explorers);
    else if (explorers->fleet)
        fleet_grant(explorers->fleet, seats);
    count_time(explorers, seats);
    if (explorers->fleet)
        fleet_cycles(explorers->fleet); /* reading their logs is what keeps those short */
}

Contender explorers_contender(Explorers *explorers)
{
    return (Contender){demand, grant, .data = explorers};
}
