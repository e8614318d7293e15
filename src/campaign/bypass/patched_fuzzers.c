/*
 * The patched binary differs from the original in those instructions alone. A separate CmpLog build is traced on the
 * same input to find its own. A patched library is put in the original's place through `LD_AUDIT`, however the target
 * loads it.
 *
 * Up to `-j` instances of afl-fuzz (at most 16) run the patched binaries, with the campaign's dictionary, mutators,
 * limits and environment. Only the first runs CmpLog. They start from the campaign's queue, get every solution, and
 * import its later entries. They start again, keeping their queues, whenever a guard is bypassed or enforced again.
 */
#include "campaign/bypass/patched_fuzzers.h"

#include <math.h>

#include "campaign/bypass/patched_campaign.h"
#include "campaign/fuzzers/fuzzer_group.h"
#include "common/base/backoff.h"
#include "common/base/duration.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/job/job.h"

#define RESTART_BACKOFF ((BackoffRule){.first_seconds = 1, .longest_seconds = 256, .growth = 2})
#define PATCHING_SECONDS 120
#define LEAST_SECONDS_BETWEEN_STARTS 2.0
#define FAILURES_TO_ENFORCE 3

struct PatchedFuzzers {
    const CampaignContext *context;
    BypassedGuards *guards;
    RepairQueue *repairs;
    char *binaries;
    Job *patching;
    Plan *plan;
    FuzzerGroup *group;
    unsigned generation;              /* of the guards that the binaries bypass */
    double not_before;                /* of the next start */
    double started, starting_seconds; /* the last start, on the clock of the shares; the time until fuzzing began */
    int fuzzing;                      /* the fuzzers that have had a core since `counted` */
    double counted;
    char *failure;             /* of the last start, until it is dealt with */
    unsigned failures;         /* in a row */
    GHashTable *accepted_keys; /* keys of the guards with which the fuzzers have begun */
    bool warned;
};

static void stop(PatchedFuzzers *fuzzers)
{
    repair_queue_follow(fuzzers->repairs, NULL);
    g_clear_pointer(&fuzzers->patching, job_free);
    g_clear_pointer(&fuzzers->group, fuzzer_group_free);
    g_clear_pointer(&fuzzers->plan, plan_free);
    remove_tree(fuzzers->binaries);
}

PatchedFuzzers *patched_fuzzers_new(const CampaignContext *context, BypassedGuards *guards, RepairQueue *repairs)
{
    PatchedFuzzers *fuzzers = g_new(PatchedFuzzers, 1);
    *fuzzers = (PatchedFuzzers){context,
                                guards,
                                repairs,
                                patched_binaries_directory(context->plan),
                                .not_before = -INFINITY,
                                .accepted_keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    remove_tree(fuzzers->binaries);
    return fuzzers;
}

void patched_fuzzers_free(PatchedFuzzers *fuzzers)
{
    if (!fuzzers)
        return;
    stop(fuzzers);
    g_hash_table_unref(fuzzers->accepted_keys);
    g_free(fuzzers->failure);
    g_free(fuzzers->binaries);
    g_free(fuzzers);
}

static void on_failure(const GError *error, void *data)
{
    PatchedFuzzers *fuzzers = data;
    if (!fuzzers->failure)
        fuzzers->failure = g_strdup(error ? error->message : "afl-fuzz ended");
    fuzzers->context->wake(fuzzers->context->wake_data);
}

static void on_begun(void *data)
{
    PatchedFuzzers *fuzzers = data;
    const GPtrArray *bypassed = fuzzers->guards->bypassed;
    for (unsigned i = 0; i < bypassed->len && fuzzers->generation == fuzzers->guards->generation; i++)
        g_hash_table_add(fuzzers->accepted_keys, g_strdup(((const Guard *)bypassed->pdata[i])->branch->key));
    fuzzers->failures = 0;
    fuzzers->starting_seconds = shares_seconds_since(fuzzers->context->shares, fuzzers->started, seconds_now());
    repair_queue_follow(fuzzers->repairs, fuzzers->plan->output);
    fuzzers->context->wake(fuzzers->context->wake_data);
}

static void on_patched(json_object *done, const GError *failure, void *data)
{
    PatchedFuzzers *fuzzers = data;
    g_clear_pointer(&fuzzers->patching, job_free);
    g_autoptr(GError) error = NULL;
    if (!failure && (fuzzers->plan = patched_campaign_plan(fuzzers->context, done, &error)))
        fuzzers->group = fuzzer_group_start(fuzzers->context->loop, fuzzers->plan,
                                            (FuzzerGroupEvents){on_begun, on_failure, fuzzers}, &error);
    if (!fuzzers->group)
        on_failure(failure ? failure : error, fuzzers);
}

static void start(PatchedFuzzers *fuzzers)
{
    const Plan *plan = fuzzers->context->plan;
    stop(fuzzers);
    fuzzers->generation = fuzzers->guards->generation;
    fuzzers->started = fuzzers->context->shares->clock;
    fuzzers->not_before = seconds_now() + LEAST_SECONDS_BETWEEN_STARTS;
    g_autoptr(json_object) request = plan_job_request(plan, "force", (char *[]){NULL}, PATCHING_SECONDS);
    json_object_object_add(request, "guards", guards_to_json(fuzzers->guards->bypassed));
    json_set_text(request, "output", fuzzers->binaries);
    json_set_text(request, "cmplog", plan_separate_cmplog(plan));
    g_autoptr(GError) error = NULL;
    if (!patched_guards_add(plan->output, json_member(request, "guards"), &error) ||
        !(fuzzers->patching = job_start(fuzzers->context->loop, request, NULL, on_patched, fuzzers, &error)))
        on_failure(error, fuzzers);
}

/* When afl-fuzz keeps refusing a patched binary, the guards that are new in it are enforced until the next run. */
static void deal_with_failure(PatchedFuzzers *fuzzers)
{
    g_autofree char *failure = g_steal_pointer(&fuzzers->failure);
    g_autofree char *reason = g_strconcat("its patched binary cannot be fuzzed: ", failure, NULL);
    bool refused = fuzzers->group != NULL;
    stop(fuzzers);
    log_fields(fuzzers->failures++ == 0 ? LEVEL_WARNING : LEVEL_DEBUG, NULL,
               "cannot fuzz behind guards: %s; trying again", failure);
    fuzzers->not_before = seconds_now() + backoff_delay(RESTART_BACKOFF, fuzzers->failures);
    const GPtrArray *bypassed = fuzzers->guards->bypassed;
    for (unsigned i = bypassed->len; refused && fuzzers->failures >= FAILURES_TO_ENFORCE && i-- > 0;) {
        const char *key = ((const Guard *)bypassed->pdata[i])->branch->key;
        if (!g_hash_table_contains(fuzzers->accepted_keys, key))
            bypass_end(fuzzers->guards, key, reason, false, NULL); /* if this fails, the next failure tries again */
    }
}

static bool must_start(const PatchedFuzzers *fuzzers)
{
    bool current = (fuzzers->group || fuzzers->patching) && fuzzers->generation == fuzzers->guards->generation;
    return !current && fuzzers->guards->bypassed->len > 0 && seconds_now() >= fuzzers->not_before &&
           !patched_campaign_obstacle(fuzzers->context->plan);
}

static Demand demand(void *data)
{
    const PatchedFuzzers *fuzzers = data;
    Demand demand = fuzzers->group ? fuzzer_group_demand(fuzzers->group) : (Demand){0};
    /* More queue entries would only push others out of the backlog. */
    if (repair_queue_is_overloaded(fuzzers->repairs))
        demand.wanted = demand.held;
    demand.urgent = bypass_has_new_guard(fuzzers->guards);
    if (fuzzers->patching) {
        demand.wanted = demand.held = 1;
    } else if (must_start(fuzzers)) {
        demand.wanted = MAX(demand.wanted, 1);
        demand.seconds = fuzzers->starting_seconds;
    }
    return demand;
}

static void count_time(PatchedFuzzers *fuzzers, int cores)
{
    double now = seconds_now();
    fuzzers->guards->fuzzed += fuzzers->fuzzing * (now - fuzzers->counted);
    fuzzers->fuzzing = fuzzer_group_has_begun(fuzzers->group) ? cores : 0;
    fuzzers->counted = now;
}

static void grant(void *data, int cores)
{
    PatchedFuzzers *fuzzers = data;
    const char *obstacle =
        fuzzers->guards->bypassed->len > 0 ? patched_campaign_obstacle(fuzzers->context->plan) : NULL;
    if (obstacle && !fuzzers->warned)
        log_warning("nothing can fuzz behind the guards, because %s", obstacle);
    fuzzers->warned |= obstacle != NULL;
    if (fuzzers->failure)
        deal_with_failure(fuzzers);
    else if (fuzzers->guards->bypassed->len == 0 && (fuzzers->group || fuzzers->patching))
        stop(fuzzers);
    else if (cores > 0 && must_start(fuzzers))
        start(fuzzers);
    else if (fuzzers->group)
        fuzzer_group_grant(fuzzers->group, cores);
    count_time(fuzzers, cores);
    if (fuzzers->group)
        fuzzer_group_cycles(fuzzers->group); /* reading their logs is what keeps those short */
}

CoreConsumer patched_fuzzers_core_consumer(PatchedFuzzers *fuzzers)
{
    return (CoreConsumer){demand, grant, .data = fuzzers};
}
