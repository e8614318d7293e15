/*
 * Bypassing a guard must keep paying. The guard is enforced again once the patched binaries have been fuzzed for 30 s
 * of a core with no gain from an input that had to be repaired for it. A gain, which is a new edge or a confirmed
 * crash, buys two minutes more, or twice the time since it was bypassed if that is longer. Such a guard is bypassed
 * again after ten minutes, and by the next run. With each further try that gains nothing, both the wait and the 30 s
 * double, up to seven times.
 *
 * A branch that was wrongly taken for a guard collects penalty points: one for an input that cannot be repaired, and
 * four for a crash that its repair cures. It is enforced at twelve points, if those outnumber its repairs. It keeps its
 * reason, and stays enforced until its program or library is rebuilt. A guard is also enforced, until the next run,
 * when afl-fuzz refuses the first patched binary that bypasses it three times. Any rebuild discards the patched
 * binaries, and the guards are recognised anew.
 */
#include "campaign/bypass/bypassed_guards.h"

#include <math.h>

#include "campaign/bypass/bypass_budget.h"
#include "common/base/duration.h"
#include "common/base/lists.h"
#include "common/base/log.h"

/*
 * An input that cannot be repaired has a penalty of 1. A crash that its repair cures is the stronger sign: the branch
 * protects the code behind it.
 */
enum { PENALTY_TO_REJECT = 12, PENALTY_OF_A_FALSE_CRASH = 4 };

typedef struct {
    Guard *guard;
    BypassBudget budget;
    double expired;            /* when its budget was seen to be spent; else INFINITY */
    double retry_at;           /* INFINITY unless it was enforced for lack of gains */
    GHashTable *repaired_with; /* this guard, and those that had to be repaired in the same inputs */
} KnownGuard;

static void known_guard_free(void *data)
{
    KnownGuard *record = data;
    guard_free(record->guard);
    g_hash_table_unref(record->repaired_with);
    g_free(record);
}

/* Takes the guard. */
static KnownGuard *add_known_guard(BypassedGuards *guards, Guard *guard)
{
    KnownGuard *record = g_new(KnownGuard, 1);
    *record =
        (KnownGuard){guard, .expired = INFINITY, .retry_at = INFINITY, .repaired_with = g_hash_table_new(NULL, NULL)};
    g_hash_table_add(record->repaired_with, record);
    g_hash_table_insert(guards->known, guard->branch->key, record);
    return record;
}

static KnownGuard *known_guard_of(const BypassedGuards *guards, const char *key)
{
    return key ? g_hash_table_lookup(guards->known, key) : NULL;
}

BypassedGuards *bypassed_guards_new(const CampaignContext *context)
{
    BypassedGuards *guards = g_new(BypassedGuards, 1);
    *guards = (BypassedGuards){context, .bypassed = g_ptr_array_new(),
                               .known = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, known_guard_free)};
    return guards;
}

void bypassed_guards_free(BypassedGuards *guards)
{
    if (!guards)
        return;
    g_ptr_array_unref(guards->bypassed);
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

static void bypass_guard(BypassedGuards *guards, KnownGuard *record)
{
    g_autofree char *bytes = guard_describe_bytes(record->guard->branch->bytes, record->guard->stored);
    announce(record->guard, "guard_opened", "fuzzing behind", bytes);
    bypass_budget_begin(&record->budget, guards->fuzzed);
    record->expired = INFINITY;
    g_ptr_array_add(guards->bypassed, record->guard);
    guards->generation++;
}

bool bypass_offer(BypassedGuards *guards, const json_object *records, GError **error)
{
    for (size_t i = 0; json_object_is_type(records, json_type_array) && i < json_object_array_length(records); i++) {
        g_autoptr(Guard) guard = guard_from_json(json_object_array_get_idx(records, i));
        bool bypassed;
        if (!guard || g_hash_table_contains(guards->known, guard->branch->key))
            continue;
        if (!store_guard_offer(guards->context->store, guards->context->id, guard, &bypassed, error))
            return false;
        KnownGuard *record = add_known_guard(guards, g_steal_pointer(&guard));
        if (bypassed)
            bypass_guard(guards, record);
    }
    return true;
}

void bypass_forget(BypassedGuards *guards)
{
    g_ptr_array_set_size(guards->bypassed, 0);
    g_hash_table_remove_all(guards->known);
    guards->generation++;
}

static gboolean has_key(gconstpointer guard, gconstpointer key)
{
    return g_str_equal(((const Guard *)guard)->branch->key, key);
}

bool bypass_end(BypassedGuards *guards, const char *key, const char *reason, bool for_good, GError **error)
{
    unsigned index;
    if (!g_ptr_array_find_with_equal_func(guards->bypassed, key, has_key, &index))
        return true;
    if (!store_guard_end_bypass(guards->context->store, guards->context->id, key, reason, for_good, error))
        return false;
    announce(guards->bypassed->pdata[index], "guard_closed", "closed", reason);
    g_ptr_array_remove_index(guards->bypassed, index);
    guards->generation++;
    return true;
}

char **bypass_enforced_keys(const BypassedGuards *guards)
{
    g_autoptr(GStrvBuilder) keys = g_strv_builder_new();
    GHashTableIter known;
    gpointer key;
    g_hash_table_iter_init(&known, guards->known);
    while (g_hash_table_iter_next(&known, &key, NULL)) {
        if (!g_ptr_array_find_with_equal_func(guards->bypassed, key, has_key, NULL))
            g_strv_builder_add(keys, key);
    }
    return g_strv_builder_end(keys);
}

void bypass_note_repair(BypassedGuards *guards, const char *last, char *const *keys)
{
    const KnownGuard *record = known_guard_of(guards, last);
    for (; record && *keys; keys++)
        if (known_guard_of(guards, *keys))
            g_hash_table_add(record->repaired_with, known_guard_of(guards, *keys));
}

static void note_gain(void *other, G_GNUC_UNUSED void *value, void *guards)
{
    KnownGuard *record = other;
    bypass_budget_note_gain(&record->budget, ((const BypassedGuards *)guards)->fuzzed);
    record->expired = INFINITY;
}

void bypass_note_gain(BypassedGuards *guards, const char *key)
{
    const KnownGuard *record = known_guard_of(guards, key);
    if (record)
        g_hash_table_foreach(record->repaired_with, note_gain, guards);
}

bool bypass_has_new_guard(const BypassedGuards *guards)
{
    each_of (const Guard, guard, guards->bypassed)
        if (bypass_budget_is_new(&known_guard_of(guards, guard->branch->key)->budget, guards->fuzzed))
            return true;
    return false;
}

static bool enforce_if_unproductive(BypassedGuards *guards, KnownGuard *record, double settled, GError **error)
{
    if (bypass_budget_is_spent(&record->budget, guards->fuzzed))
        record->expired = MIN(record->expired, seconds_now());
    if (record->expired >= settled)
        return true;
    g_autofree char *spent = duration_format(guards->fuzzed - record->budget.last_gain);
    g_autofree char *reason = g_strdup_printf("%s of fuzzing behind it gained nothing; it will be tried again", spent);
    if (!bypass_end(guards, record->guard->branch->key, reason, false, error))
        return false;
    record->retry_at = seconds_now() + bypass_budget_end(&record->budget);
    return true;
}

static bool bypass_again_if_due(BypassedGuards *guards, KnownGuard *record, GError **error)
{
    bool bypassed;
    if (seconds_now() < record->retry_at)
        return true;
    if (!store_guard_offer(guards->context->store, guards->context->id, record->guard, &bypassed, error))
        return false;
    record->retry_at = INFINITY;
    if (bypassed)
        bypass_guard(guards, record);
    return true;
}

bool bypass_review(BypassedGuards *guards, double settled, GError **error)
{
    GHashTableIter records;
    g_hash_table_iter_init(&records, guards->known);
    for (KnownGuard *record; g_hash_table_iter_next(&records, NULL, (void **)&record);)
        if (!(list_has(guards->bypassed, record->guard) ? enforce_if_unproductive(guards, record, settled, error)
                                                        : bypass_again_if_due(guards, record, error)))
            return false;
    return true;
}

char *guard_rejection_reason(const GuardCounts *totals)
{
    int64_t for_crashes = PENALTY_OF_A_FALSE_CRASH * totals->false_crashes, penalty = totals->refused + for_crashes;
    if (penalty < PENALTY_TO_REJECT || penalty <= totals->repaired)
        return NULL;
    if (for_crashes > totals->refused)
        return g_strdup_printf("bypassing it made %" G_GINT64_FORMAT " crashes that the real program does not have",
                               totals->false_crashes);
    return g_strdup_printf("%" G_GINT64_FORMAT " of %" G_GINT64_FORMAT " inputs that failed it could not be repaired",
                           totals->refused, totals->refused + totals->repaired);
}

bool bypass_count_repairs(BypassedGuards *guards, const char *key, GuardCounts counts, GError **error)
{
    if (!store_guard_count(guards->context->store, guards->context->id, key, &counts, error))
        return false;
    g_autofree char *rejection = guard_rejection_reason(&counts);
    return !rejection || bypass_end(guards, key, rejection, true, error);
}
