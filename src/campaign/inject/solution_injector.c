#include "campaign/inject/solution_injector.h"

#include <math.h>

#include "campaign/afl/afl_file.h"
#include "campaign/afl/afl_instance.h"
#include "campaign/afl/afl_peer.h"
#include "campaign/afl/afl_programs.h"
#include "campaign/afl/afl_receipts.h"
#include "campaign/afl/afl_sync.h"
#include "campaign/inject/edge_credits.h"
#include "campaign/observe/edge_gains.h"
#include "common/base/duration.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "db/tables/store_solutions.h"

/* A solution that is with the fuzzers. It is forgotten once its import and its gain are on record. */
typedef struct {
    int64_t number;
    char *hash, *location;
    char *entry; /* its path in the queue that imported it; else NULL */
    enum source source;
    char *guard;      /* the key of the one that it was repaired for; else NULL */
    double written;   /* as its entry has it */
    double delivered; /* seconds since the epoch */
    double waiting_since;
    enum solution_state state, recorded;
    double latency; /* from delivery to import */
    bool measured;
    int edges; /* negative if unknown */
} Delivery;

/* What an instance says of a solution that it ran. */
typedef struct {
    Instance *instance;
    int64_t number;
    char *entry;
} Receipt;

struct Injector {
    CampaignContext *context;
    char *primary; /* in a campaign that aafl started, the instance that speaks for all; else NULL */
    Credits credits;
    int64_t solved;
    int64_t next; /* the number to write next; negative if it must be found out */
    int64_t count;
    GHashTable *deliveries; /* by number */
    Gains *gains;
    GArray *receipts; /* while following */
    Instance *reading;
};

static void delivery_free(void *data)
{
    Delivery *delivery = data;
    g_free(delivery->hash);
    g_free(delivery->location);
    g_free(delivery->entry);
    g_free(delivery->guard);
    g_free(delivery);
}

static Delivery *find_delivery(const Injector *injector, int64_t number)
{
    return g_hash_table_lookup(injector->deliveries, &number);
}

static void track(Injector *injector, const Solution *solution)
{
    if (find_delivery(injector, solution->number))
        return;
    g_autofree char *file = afl_peer_file(injector->context->plan->output, solution->number);
    Delivery *delivery = g_new(Delivery, 1);
    *delivery =
        (Delivery){.number = solution->number,
                   .hash = g_strdup(solution->hash),
                   .location = blocker_location(solution->blocker),
                   .source = solution->behind_guards ? SOURCE_BEHIND_GUARDS : SOURCE_SOLVING,
                   .guard = solution->behind_guards && solution->blocker ? g_strdup(solution->blocker->key) : NULL,
                   .delivered = afl_file_modified(file, ""),
                   .waiting_since = seconds_now(),
                   .state = SOLUTION_DELIVERED,
                   .recorded = SOLUTION_DELIVERED,
                   .edges = -1};
    g_hash_table_insert(injector->deliveries, &delivery->number, delivery);
}

static json_object *fields_of(int64_t number, const char *event)
{
    json_object *fields = json_object_new_object();
    json_set_text(fields, "event", event);
    json_set_integer(fields, "solution", number);
    return fields;
}

static bool deliver_one(Injector *injector, const Solution *solution, GError **error)
{
    const CampaignContext *context = injector->context;
    const Plan *plan = context->plan;
    g_autofree char *file = afl_peer_file(plan->output, solution->number);
    if (!g_file_test(file, G_FILE_TEST_EXISTS) &&
        !afl_peer_write(plan->output, solution->number, solution->content, error))
        return false;
    injector->count = MAX(injector->count, solution->number + 1);
    if (solution->state != SOLUTION_PENDING)
        return true;
    g_autofree char *name = g_strdup_printf("aafl-%06" G_GINT64_FORMAT "-%.16s", solution->number, solution->hash);
    g_autoptr(GError) cause = NULL;
    if (plan->sync_directory && !afl_foreign_write(plan->sync_directory, name, solution->content, &cause))
        log_warning("a solution is in the peer directory only: %s", cause->message);
    track(injector, solution);
    injector->solved += !solution->behind_guards;
    if (!store_solution_mark_delivered(context->store, context->id, solution->number, error))
        return false;
    log_fields(LEVEL_DEBUG, fields_of(solution->number, "delivered"), "delivered %s", file);
    return true;
}

/* Takes up where an earlier run stopped: the files that it did not write, and those that it did not follow. */
static bool recover(Injector *injector, GError **error)
{
    const CampaignContext *context = injector->context;
    AflPeerNumbers numbers;
    if (!afl_peer_prepare(context->plan->output, &numbers, error))
        return false;
    for (int64_t first = 0, count = 1; count > 0;) {
        g_autoptr(GPtrArray) batch =
            store_solutions_in_state(context->store, context->id, SOLUTION_DELIVERED, first, error);
        if (!batch)
            return false;
        count = batch->len;
        for (unsigned i = 0; i < batch->len; i++) {
            track(injector, batch->pdata[i]);
            first = ((const Solution *)batch->pdata[i])->number + 1;
        }
    }
    g_autoptr(GPtrArray) pending = store_solutions_in_state(context->store, context->id, SOLUTION_PENDING, 0, error);
    if (!pending)
        return false;
    injector->count = injector->next = numbers.first_missing;
    if (pending->len > 0)
        injector->next = MIN(injector->next, ((const Solution *)pending->pdata[0])->number);
    return true;
}

bool injector_deliver(Injector *injector, GError **error)
{
    const CampaignContext *context = injector->context;
    if (injector->next < 0 && !recover(injector, error))
        return false;
    for (unsigned count = STORE_SOLUTIONS_BATCH; count == STORE_SOLUTIONS_BATCH;) {
        g_autoptr(GPtrArray) batch = store_solutions_from(context->store, context->id, injector->next, error);
        if (!batch)
            return false;
        count = batch->len;
        for (unsigned i = 0; i < count; i++) {
            const Solution *solution = batch->pdata[i];
            injector->next = deliver_one(injector, solution, error) ? solution->number + 1 : -1;
            if (injector->next < 0)
                return false;
        }
    }
    return true;
}

int64_t injector_count(const Injector *injector)
{
    return injector->count;
}

int64_t injector_solved(const Injector *injector)
{
    return injector->solved;
}

static bool record(Injector *injector, Delivery *delivery, GError **error)
{
    const CampaignContext *context = injector->context;
    if (delivery->entry && !afl_peer_refill_import(context->plan->output, delivery->number, delivery->entry, error))
        return false;
    if (delivery->state == SOLUTION_IMPORTED
            ? !store_solution_mark_imported(context->store, context->id, delivery->number, delivery->edges, error)
            : !store_solution_mark_rejected(context->store, context->id, delivery->number, error))
        return false;
    delivery->recorded = delivery->state;
    if (delivery->state == SOLUTION_REJECTED)
        log_fields(LEVEL_DEBUG, fields_of(delivery->number, "rejected"), "afl-fuzz did not keep the solution for %s",
                   delivery->location);
    return true;
}

static void announce_import(const Delivery *delivery)
{
    json_object *fields = fields_of(delivery->number, "imported");
    json_set_number(fields, "latency_seconds", delivery->latency);
    if (delivery->edges >= 0)
        json_set_integer(fields, "edges_gained", delivery->edges);
    g_autofree char *gain = g_strdup_printf(": %d new edge%s", delivery->edges, plural(delivery->edges));
    bool solved = delivery->source == SOURCE_SOLVING;
    log_fields(solved || delivery->edges > 0 ? LEVEL_INFO : LEVEL_DEBUG, fields,
               "afl-fuzz imported %s %s after %.2f s%s", solved ? "the solution for" : "a find from behind",
               delivery->location, delivery->latency, delivery->edges >= 0 ? gain : "");
}

static bool record_all(Injector *injector, GError **error)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, injector->deliveries);
    for (Delivery *delivery; g_hash_table_iter_next(&iterator, NULL, (void **)&delivery);) {
        if ((delivery->state != delivery->recorded || delivery->measured) && !record(injector, delivery, error))
            return false;
        if (delivery->measured)
            announce_import(delivery);
        /* Of several fuzzers that are not ours, another may yet keep it. */
        if (delivery->measured || (delivery->state == SOLUTION_REJECTED && injector->primary))
            g_hash_table_iter_remove(&iterator);
    }
    return true;
}

static void on_gain(int64_t number, int edges, void *data)
{
    Delivery *delivery = find_delivery(data, number);
    delivery->edges = edges;
    delivery->measured = true;
    credits_note_import(&((Injector *)data)->credits, delivery->source, delivery->guard, edges, delivery->written);
    record_all(data, NULL); /* if this fails, following tries again */
}

/* `entry` is NULL if afl-fuzz has renamed it since. */
static void note_import(Injector *injector, Delivery *delivery, const Instance *instance, const AflEntry *entry)
{
    if (!delivery || delivery->state == SOLUTION_IMPORTED)
        return;
    delivery->state = SOLUTION_IMPORTED;
    delivery->entry = entry ? path_join(instance->queue->path, entry->name) : NULL;
    double written = entry && entry->written > 0 ? entry->written : seconds_since_epoch();
    delivery->latency = MAX(written - delivery->delivered, 0);
    delivery->written = entry ? entry->written : 0;
    if (entry)
        gains_ask(injector->gains, instance, entry, delivery->number);
    else
        delivery->measured = true;
}

static gboolean has_hash(G_GNUC_UNUSED void *number, void *delivery, void *hash)
{
    return ((const Delivery *)delivery)->state != SOLUTION_IMPORTED && g_str_equal(((Delivery *)delivery)->hash, hash);
}

/* A fuzzer that has rested lags behind, and would take for new what the campaign has long had. */
static bool has_a_say(const Injector *injector, const Instance *instance)
{
    return !injector->primary || g_str_equal(injector->primary, instance->path);
}

static void on_measured(const Instance *instance, const AflEntry *entry, int edges, void *injector)
{
    credits_note_measure(&((Injector *)injector)->credits, instance, entry, edges);
}

static void on_entry(Instance *instance, const AflEntry *entry, void *data)
{
    Injector *injector = data;
    if (!has_a_say(injector, instance))
        return;
    credits_note_entry(&injector->credits, instance, entry);
    if (g_strcmp0(entry->sync_peer, AFL_PEER_NAME) == 0) {
        note_import(injector, find_delivery(injector, entry->source), instance, entry);
        return;
    }
    /* Imports through -F, and queues that are named by hash, can be told by their content only. */
    bool anonymous = entry->id < 0 || (entry->sync_peer && injector->context->plan->sync_directory);
    if (!anonymous || g_hash_table_size(injector->deliveries) == 0)
        return;
    g_autofree char *path = g_build_filename(instance->queue->path, entry->name, NULL);
    g_autofree char *hash = sha256_of_file(path, NULL);
    if (hash)
        note_import(injector, g_hash_table_find(injector->deliveries, has_hash, hash), instance, entry);
}

static void keep_receipt(int64_t number, const char *entry, void *data)
{
    Injector *injector = data;
    if (find_delivery(injector, number))
        g_array_append_vals(injector->receipts, &(Receipt){injector->reading, number, g_strdup(entry)}, 1);
}

/* Returns the number below which some instance has synced every file. */
static int64_t read_receipts(Injector *injector)
{
    const GPtrArray *instances = injector->context->observer->instances;
    int64_t synced = 0;
    for (unsigned i = 0; i < instances->len && g_hash_table_size(injector->deliveries) > 0; i++) {
        Instance *instance = injector->reading = instances->pdata[i];
        if (!has_a_say(injector, instance))
            continue;
        afl_receipts_read(instance->path, &instance->receipts_offset, keep_receipt, injector);
        int64_t consumed = afl_peer_consumed_by(instance->path);
        synced = MAX(synced, consumed);
    }
    return synced;
}

static void apply_receipts(Injector *injector)
{
    for (unsigned i = 0; i < injector->receipts->len; i++) {
        const Receipt *receipt = &g_array_index(injector->receipts, Receipt, i);
        g_autofree char *entry = receipt->entry;
        Delivery *delivery = find_delivery(injector, receipt->number);
        if (entry)
            note_import(injector, delivery, receipt->instance,
                        g_hash_table_lookup(receipt->instance->queue->by_name, entry));
        else if (delivery->state == SOLUTION_DELIVERED)
            delivery->state = SOLUTION_REJECTED;
    }
    g_array_set_size(injector->receipts, 0);
}

static void reject_if_synced(G_GNUC_UNUSED void *number, void *data, void *synced)
{
    Delivery *delivery = data;
    if (delivery->state == SOLUTION_DELIVERED && delivery->number < *(const int64_t *)synced)
        delivery->state = SOLUTION_REJECTED;
}

bool injector_follow(Injector *injector, GError **error)
{
    /* A receipt is written after its entry, so it must be read before the queue is. */
    int64_t synced = read_receipts(injector);
    observer_refresh(injector->context->observer, on_entry, injector);
    apply_receipts(injector);
    credits_catch_up(&injector->credits);
    g_hash_table_foreach(injector->deliveries, reject_if_synced, &synced);
    return record_all(injector, error);
}

double injector_waiting_since(const Injector *injector)
{
    double newest = -INFINITY;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, injector->deliveries);
    for (Delivery *delivery; g_hash_table_iter_next(&iterator, NULL, (void **)&delivery);)
        if (delivery->state != SOLUTION_REJECTED)
            newest = MAX(newest, delivery->waiting_since);
    return newest;
}

double injector_oldest_repair(const Injector *injector)
{
    double oldest = INFINITY;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, injector->deliveries);
    for (Delivery *delivery; g_hash_table_iter_next(&iterator, NULL, (void **)&delivery);)
        if (delivery->guard && delivery->state != SOLUTION_REJECTED)
            oldest = MIN(oldest, delivery->waiting_since);
    return oldest;
}

void injector_note_rebuild(Injector *injector)
{
    gains_forget(injector->gains);
}

/* aafl signals no fuzzer that it did not start, so it cannot hasten a sync. */
static void announce_syncing(const Plan *plan)
{
    if (!plan->afl_fuzz || !afl_instance_process(plan->joined))
        return;
    AflSyncing syncing = afl_syncing(plan->options, plan->env, afl_program_version(plan->afl_fuzz));
    g_autofree char *text = afl_syncing_describe(&syncing);
    if (text)
        log_fields(afl_syncing_is_slow(&syncing) ? LEVEL_WARNING : LEVEL_INFO, NULL, "%s", text);
}

Injector *injector_new(CampaignContext *context, BypassedGuards *guards)
{
    Injector *injector = g_new(Injector, 1);
    *injector = (Injector){
        .context = context, .primary = context->plan->fuzzers > 0 ? plan_instance(context->plan, 0) : NULL, .next = -1};
    injector->credits = (Credits){context, guards, injector->primary, seconds_since_epoch()};
    injector->deliveries = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, delivery_free);
    context->gains = injector->gains = gains_new(context->loop, context->plan, on_gain, on_measured, injector);
    injector->receipts = g_array_new(false, false, sizeof(Receipt));
    if (context->plan->joined)
        announce_syncing(context->plan);
    return injector;
}

void injector_free(Injector *injector)
{
    if (!injector)
        return;
    gains_free(injector->gains);
    g_hash_table_unref(injector->deliveries);
    g_array_unref(injector->receipts);
    g_free(injector->primary);
    g_free(injector);
}
