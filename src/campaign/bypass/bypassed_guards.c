#include "campaign/bypass/bypassed_guards.h"

#include <math.h>

#include "campaign/bypass/guard_probation.h"
#include "common/base/duration.h"
#include "common/base/lists.h"
#include "common/base/log.h"

/* A crash that its repair cures is the stronger sign: the branch protects the code behind it. */
enum { STRIKES_TO_CLOSE = 12, STRIKES_OF_A_FALSE_CRASH = 4 };

typedef struct {
    Guard *guard;
    Probation probation;
    double expired;         /* when its probation was seen to be over; else INFINITY */
    double reopen_at;       /* INFINITY unless it was closed for lack of gains */
    GHashTable *companions; /* the Records of those that had to be repaired in the same inputs, and itself */
} Record;

static void record_free(void *data)
{
    Record *record = data;
    guard_free(record->guard);
    g_hash_table_unref(record->companions);
    g_free(record);
}

/* Takes the guard. */
static Record *add_record(Guards *guards, Guard *guard)
{
    Record *record = g_new(Record, 1);
    *record = (Record){guard, .expired = INFINITY, .reopen_at = INFINITY, .companions = g_hash_table_new(NULL, NULL)};
    g_hash_table_add(record->companions, record);
    g_hash_table_insert(guards->known, guard->branch->key, record);
    return record;
}

static Record *record_of(const Guards *guards, const char *key)
{
    return key ? g_hash_table_lookup(guards->known, key) : NULL;
}

Guards *guards_new(const CampaignContext *context)
{
    Guards *guards = g_new(Guards, 1);
    *guards = (Guards){context, .open = g_ptr_array_new(),
                       .known = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, record_free)};
    return guards;
}

void guards_free(Guards *guards)
{
    if (!guards)
        return;
    g_ptr_array_unref(guards->open);
    g_hash_table_unref(guards->known);
    g_free(guards);
}

static void announce(const Guard *guard, const char *event, const char *verb, const char *detail)
{
    g_autofree char *location = blocker_location(guard->branch);
    json_object *fields = json_object_new_object();
    json_set_text(fields, "event", event);
    json_set_text(fields, "guard", guard->branch->key);
    log_fields(LEVEL_INFO, fields, "%s the guard in %s: %s", verb, location, detail);
}

static void open_guard(Guards *guards, Record *record)
{
    g_autofree char *bytes = guard_describe_bytes(record->guard->branch->bytes, record->guard->stored);
    announce(record->guard, "guard_opened", "fuzzing behind", bytes);
    probation_begin(&record->probation, guards->fuzzed);
    record->expired = INFINITY;
    g_ptr_array_add(guards->open, record->guard);
    guards->generation++;
}

bool guards_offer(Guards *guards, const json_object *records, GError **error)
{
    for (size_t i = 0; json_object_is_type(records, json_type_array) && i < json_object_array_length(records); i++) {
        g_autoptr(Guard) guard = guard_from_json(json_object_array_get_idx(records, i));
        bool open;
        if (!guard || g_hash_table_contains(guards->known, guard->branch->key))
            continue;
        if (!store_guard_offer(guards->context->store, guards->context->id, guard, &open, error))
            return false;
        Record *record = add_record(guards, g_steal_pointer(&guard));
        if (open)
            open_guard(guards, record);
    }
    return true;
}

void guards_forget(Guards *guards)
{
    g_ptr_array_set_size(guards->open, 0);
    g_hash_table_remove_all(guards->known);
    guards->generation++;
}

static gboolean has_key(gconstpointer guard, gconstpointer key)
{
    return g_str_equal(((const Guard *)guard)->branch->key, key);
}

bool guards_close(Guards *guards, const char *key, const char *reason, bool for_good, GError **error)
{
    unsigned index;
    if (!g_ptr_array_find_with_equal_func(guards->open, key, has_key, &index))
        return true;
    if (!store_guard_close(guards->context->store, guards->context->id, key, reason, for_good, error))
        return false;
    announce(guards->open->pdata[index], "guard_closed", "closed", reason);
    g_ptr_array_remove_index(guards->open, index);
    guards->generation++;
    return true;
}

char **guards_closed_keys(const Guards *guards)
{
    g_autoptr(GStrvBuilder) keys = g_strv_builder_new();
    GHashTableIter known;
    gpointer key;
    g_hash_table_iter_init(&known, guards->known);
    while (g_hash_table_iter_next(&known, &key, NULL)) {
        if (!g_ptr_array_find_with_equal_func(guards->open, key, has_key, NULL))
            g_strv_builder_add(keys, key);
    }
    return g_strv_builder_end(keys);
}

void guards_note_repair(Guards *guards, const char *last, char *const *keys)
{
    const Record *record = record_of(guards, last);
    for (; record && *keys; keys++)
        if (record_of(guards, *keys))
            g_hash_table_add(record->companions, record_of(guards, *keys));
}

static void note_gain(void *companion, G_GNUC_UNUSED void *value, void *guards)
{
    Record *record = companion;
    probation_note_gain(&record->probation, ((const Guards *)guards)->fuzzed);
    record->expired = INFINITY;
}

void guards_note_gain(Guards *guards, const char *key)
{
    const Record *record = record_of(guards, key);
    if (record)
        g_hash_table_foreach(record->companions, note_gain, guards);
}

bool guards_have_new(const Guards *guards)
{
    each_of (const Guard, guard, guards->open)
        if (probation_is_new(&record_of(guards, guard->branch->key)->probation, guards->fuzzed))
            return true;
    return false;
}

static bool close_if_barren(Guards *guards, Record *record, double settled, GError **error)
{
    if (probation_is_over(&record->probation, guards->fuzzed))
        record->expired = MIN(record->expired, seconds_now());
    if (record->expired >= settled)
        return true;
    g_autofree char *spent = duration_format(guards->fuzzed - record->probation.last_gain);
    g_autofree char *reason = g_strdup_printf("%s of fuzzing behind it gained nothing; it will be tried again", spent);
    if (!guards_close(guards, record->guard->branch->key, reason, false, error))
        return false;
    record->reopen_at = seconds_now() + probation_end(&record->probation);
    return true;
}

static bool reopen_if_due(Guards *guards, Record *record, GError **error)
{
    bool open;
    if (seconds_now() < record->reopen_at)
        return true;
    if (!store_guard_offer(guards->context->store, guards->context->id, record->guard, &open, error))
        return false;
    record->reopen_at = INFINITY;
    if (open)
        open_guard(guards, record);
    return true;
}

bool guards_review(Guards *guards, double settled, GError **error)
{
    GHashTableIter records;
    g_hash_table_iter_init(&records, guards->known);
    for (Record *record; g_hash_table_iter_next(&records, NULL, (void **)&record);)
        if (!(list_has(guards->open, record->guard) ? close_if_barren(guards, record, settled, error)
                                                    : reopen_if_due(guards, record, error)))
            return false;
    return true;
}

char *guard_objection(const GuardCounts *totals)
{
    int64_t for_crashes = STRIKES_OF_A_FALSE_CRASH * totals->false_crashes, strikes = totals->refused + for_crashes;
    if (strikes < STRIKES_TO_CLOSE || strikes <= totals->repaired)
        return NULL;
    if (for_crashes > totals->refused)
        return g_strdup_printf("forcing it made %" G_GINT64_FORMAT " crashes that the real program does not have",
                               totals->false_crashes);
    return g_strdup_printf("%" G_GINT64_FORMAT " of %" G_GINT64_FORMAT " inputs that failed it could not be repaired",
                           totals->refused, totals->refused + totals->repaired);
}

bool guards_count(Guards *guards, const char *key, GuardCounts counts, GError **error)
{
    if (!store_guard_count(guards->context->store, guards->context->id, key, &counts, error))
        return false;
    g_autofree char *objection = guard_objection(&counts);
    return !objection || guards_close(guards, key, objection, true, error);
}
