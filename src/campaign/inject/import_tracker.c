#include "campaign/inject/import_tracker.h"

#include <math.h>

#include "campaign/afl/afl_file.h"
#include "campaign/afl/afl_peer.h"
#include "campaign/afl/afl_receipts.h"
#include "campaign/observe/edge_gains.h"
#include "common/base/duration.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/text.h"

/* A solution that is with the fuzzers. It is forgotten once its import and its gain are on record. */
typedef struct {
    int64_t number;
    char *hash, *location;
    char *entry; /* its path in the queue that imported it; else NULL */
    enum source source;
    char *guard;      /* the key of the guard that it was repaired for; else NULL */
    double written;   /* the time stamp of that queue entry */
    double delivered; /* seconds since the epoch */
    double waiting_since;
    enum solution_state state, recorded;
    double latency; /* from delivery to import */
    bool measured;
    bool is_by_product; /* of the quick pass, which makes hundreds */
    int edges;          /* negative if unknown */
} Delivery;

/* What an instance says of a solution that it ran. */
typedef struct {
    Instance *instance;
    int64_t number;
    char *entry;
} Receipt;

struct ImportTracker {
    CampaignContext *context;
    const Credits *credits;
    GHashTable *deliveries; /* by number */
    Gains *gains;
    GArray *receipts; /* only during import_tracker_follow() */
    Instance *reading;
    int64_t synced; /* some instance has synced every file below this number */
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

static Delivery *find_delivery(const ImportTracker *tracker, int64_t number)
{
    return g_hash_table_lookup(tracker->deliveries, &number);
}

void import_tracker_add(ImportTracker *tracker, const Solution *solution)
{
    if (find_delivery(tracker, solution->number))
        return;
    g_autofree char *file = afl_peer_file(tracker->context->plan->output, solution->number);
    Delivery *delivery = g_new(Delivery, 1);
    bool is_by_product = solution->quick && !solution->blocker;
    *delivery =
        (Delivery){.number = solution->number,
                   .hash = g_strdup(solution->hash),
                   .location = solution_location(solution->blocker, solution->method),
                   .source = solution->of_question     ? SOURCE_LLM
                             : solution->quick         ? SOURCE_QUICK_PASS
                             : solution->behind_guards ? SOURCE_BEHIND_GUARDS
                                                       : SOURCE_SOLVING,
                   .guard = solution->behind_guards && solution->blocker ? g_strdup(solution->blocker->key) : NULL,
                   .delivered = afl_file_modified(file, ""),
                   .waiting_since = seconds_now(),
                   .state = SOLUTION_DELIVERED,
                   .recorded = SOLUTION_DELIVERED,
                   .is_by_product = is_by_product,
                   .edges = -1};
    g_hash_table_insert(tracker->deliveries, &delivery->number, delivery);
}

json_object *solution_log_fields(int64_t number, const char *event)
{
    json_object *fields = json_object_new_object();
    json_set_text(fields, "event", event);
    json_set_integer(fields, "solution", number);
    return fields;
}

static bool record(ImportTracker *tracker, Delivery *delivery, GError **error)
{
    const CampaignContext *context = tracker->context;
    if (delivery->entry && !afl_peer_refill_import(context->plan->output, delivery->number, delivery->entry, error))
        return false;
    if (delivery->state == SOLUTION_IMPORTED
            ? !store_solution_mark_imported(context->store, context->id, delivery->number, delivery->edges, error)
            : !store_solution_mark_rejected(context->store, context->id, delivery->number, error))
        return false;
    delivery->recorded = delivery->state;
    if (delivery->state == SOLUTION_REJECTED)
        log_fields(LEVEL_DEBUG, solution_log_fields(delivery->number, "rejected"),
                   "the fuzzer did not keep the solution for %s", delivery->location);
    return true;
}

static void announce_import(const Delivery *delivery)
{
    json_object *fields = solution_log_fields(delivery->number, "imported");
    json_set_number(fields, "latency_seconds", delivery->latency);
    if (delivery->edges >= 0)
        json_set_integer(fields, "edges_gained", delivery->edges);
    g_autofree char *gain = g_strdup_printf(": %d new edge%s", delivery->edges, plural(delivery->edges));
    bool solved = delivery->source != SOURCE_BEHIND_GUARDS;
    bool is_news = delivery->source == SOURCE_SOLVING || (delivery->edges > 0 && !delivery->is_by_product);
    log_fields(is_news ? LEVEL_INFO : LEVEL_DEBUG, fields, "the fuzzer imported %s %s after %.2f s%s",
               solved ? "the solution for" : "an input from behind", delivery->location, delivery->latency,
               delivery->edges >= 0 ? gain : "");
}

/*
 * afl-fuzz drops a run that a busy host has made too slow, and may keep the same solution when it syncs. In a joined
 * campaign, another fuzzer may keep it at any time.
 */
static bool is_rejected_for_good(const ImportTracker *tracker, const Delivery *delivery)
{
    return delivery->state == SOLUTION_REJECTED && delivery->number < tracker->synced &&
           !tracker->context->plan->joined;
}

static bool record_all(ImportTracker *tracker, GError **error)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, tracker->deliveries);
    for (Delivery *delivery; g_hash_table_iter_next(&iterator, NULL, (void **)&delivery);) {
        if ((delivery->state != delivery->recorded || delivery->measured) && !record(tracker, delivery, error))
            return false;
        if (delivery->measured)
            announce_import(delivery);
        if (delivery->measured || is_rejected_for_good(tracker, delivery))
            g_hash_table_iter_remove(&iterator);
    }
    return true;
}

static void on_gain(int64_t number, int edges, void *data)
{
    Delivery *delivery = find_delivery(data, number);
    delivery->edges = edges;
    delivery->measured = true;
    credits_note_import(((ImportTracker *)data)->credits, delivery->source, delivery->guard, edges, delivery->written);
    record_all(data, NULL); /* if this fails, import_tracker_follow() tries again */
}

/* `entry` is NULL if afl-fuzz has renamed it since. */
static void note_import(ImportTracker *tracker, Delivery *delivery, const Instance *instance, const AflEntry *entry)
{
    if (!delivery || delivery->state == SOLUTION_IMPORTED)
        return;
    delivery->state = SOLUTION_IMPORTED;
    delivery->entry = entry ? path_join(instance->queue->path, entry->name) : NULL;
    double written = entry && entry->written > 0 ? entry->written : seconds_since_epoch();
    delivery->latency = MAX(written - delivery->delivered, 0);
    delivery->written = entry ? entry->written : 0;
    if (entry)
        gains_ask(tracker->gains, instance, entry, delivery->number);
    else
        delivery->measured = true;
}

static gboolean has_hash(G_GNUC_UNUSED void *number, void *delivery, void *hash)
{
    return ((const Delivery *)delivery)->state != SOLUTION_IMPORTED && g_str_equal(((Delivery *)delivery)->hash, hash);
}

static void on_measured(const Instance *instance, const AflEntry *entry, int edges, void *tracker)
{
    credits_note_measure(((ImportTracker *)tracker)->credits, instance, entry, edges);
}

static void on_entry(Instance *instance, const AflEntry *entry, void *data)
{
    ImportTracker *tracker = data;
    if (!observer_is_authoritative(tracker->context->observer, instance))
        return;
    credits_note_entry(tracker->credits, instance, entry);
    if (g_strcmp0(entry->sync_peer, AFL_PEER_NAME) == 0) {
        note_import(tracker, find_delivery(tracker, entry->source), instance, entry);
        return;
    }
    /*
     * Imports through -F, and queues that are named by hash, can be told by their content only. So can a solution that
     * comes by way of one of our secondary fuzzers, which ran it first.
     */
    const Plan *plan = tracker->context->plan;
    bool anonymous = entry->id < 0 || (entry->sync_peer && (plan->sync_directory || !plan->joined));
    if (!anonymous || g_hash_table_size(tracker->deliveries) == 0)
        return;
    g_autofree char *path = g_build_filename(instance->queue->path, entry->name, NULL);
    g_autofree char *hash = sha256_of_file(path, NULL);
    if (hash)
        note_import(tracker, g_hash_table_find(tracker->deliveries, has_hash, hash), instance, entry);
}

static void keep_receipt(int64_t number, const char *entry, void *data)
{
    ImportTracker *tracker = data;
    if (find_delivery(tracker, number))
        g_array_append_vals(tracker->receipts, &(Receipt){tracker->reading, number, g_strdup(entry)}, 1);
}

/* Returns the number below which some instance has synced every file. */
static int64_t read_receipts(ImportTracker *tracker)
{
    const GPtrArray *instances = tracker->context->observer->instances;
    int64_t synced = 0;
    for (unsigned i = 0; i < instances->len && g_hash_table_size(tracker->deliveries) > 0; i++) {
        Instance *instance = tracker->reading = instances->pdata[i];
        if (!observer_is_authoritative(tracker->context->observer, instance))
            continue;
        afl_receipts_read(instance->path, &instance->receipts_offset, keep_receipt, tracker);
        int64_t consumed = afl_peer_consumed_by(instance->path);
        synced = MAX(synced, consumed);
    }
    return synced;
}

static void apply_receipts(ImportTracker *tracker)
{
    for (unsigned i = 0; i < tracker->receipts->len; i++) {
        const Receipt *receipt = &g_array_index(tracker->receipts, Receipt, i);
        g_autofree char *entry = receipt->entry;
        Delivery *delivery = find_delivery(tracker, receipt->number);
        if (entry)
            note_import(tracker, delivery, receipt->instance,
                        g_hash_table_lookup(receipt->instance->queue->by_name, entry));
        else if (delivery->state == SOLUTION_DELIVERED)
            delivery->state = SOLUTION_REJECTED;
    }
    g_array_set_size(tracker->receipts, 0);
}

static void reject_if_synced(G_GNUC_UNUSED void *number, void *data, void *synced)
{
    Delivery *delivery = data;
    if (delivery->state == SOLUTION_DELIVERED && delivery->number < *(const int64_t *)synced)
        delivery->state = SOLUTION_REJECTED;
}

bool import_tracker_follow(ImportTracker *tracker, GError **error)
{
    /* A receipt is written after its entry, so it must be read before the queue is. */
    int64_t synced = read_receipts(tracker);
    observer_refresh(tracker->context->observer, on_entry, tracker);
    apply_receipts(tracker);
    credits_catch_up(tracker->credits);
    g_hash_table_foreach(tracker->deliveries, reject_if_synced, &synced);
    tracker->synced = synced;
    return record_all(tracker, error);
}

PendingImports import_tracker_pending(const ImportTracker *tracker)
{
    PendingImports pending = {.newest = -INFINITY, .oldest_repair = INFINITY};
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, tracker->deliveries);
    for (Delivery *delivery; g_hash_table_iter_next(&iterator, NULL, (void **)&delivery);) {
        if (delivery->state == SOLUTION_REJECTED)
            continue;
        pending.newest = MAX(pending.newest, delivery->waiting_since);
        pending.awaits_measuring |= delivery->state == SOLUTION_IMPORTED;
        if (delivery->guard)
            pending.oldest_repair = MIN(pending.oldest_repair, delivery->waiting_since);
    }
    return pending;
}

void import_tracker_note_rebuild(ImportTracker *tracker)
{
    gains_forget(tracker->gains);
}

ImportTracker *import_tracker_new(CampaignContext *context, const Credits *credits)
{
    ImportTracker *tracker = g_new(ImportTracker, 1);
    *tracker = (ImportTracker){context, credits,
                               .deliveries = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, delivery_free)};
    context->gains = tracker->gains = gains_new(context->loop, context->plan, on_gain, on_measured, tracker);
    tracker->receipts = g_array_new(false, false, sizeof(Receipt));
    return tracker;
}

void import_tracker_free(ImportTracker *tracker)
{
    if (!tracker)
        return;
    gains_free(tracker->gains);
    g_hash_table_unref(tracker->deliveries);
    g_array_unref(tracker->receipts);
    g_free(tracker);
}
