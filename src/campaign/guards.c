#include "campaign/guards.h"

#include "base/log.h"

/* A crash that its repair cures is the stronger sign: the branch protects the code behind it. */
enum { STRIKES_TO_CLOSE = 12, STRIKES_OF_A_FALSE_CRASH = 4 };

Guards *guards_new(const CampaignContext *context)
{
    Guards *guards = g_new(Guards, 1);
    *guards = (Guards){context, .open = g_ptr_array_new_with_free_func((GDestroyNotify)guard_free),
                       .known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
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

bool guards_offer(Guards *guards, const json_object *records, GError **error)
{
    for (size_t i = 0; json_object_is_type(records, json_type_array) && i < json_object_array_length(records); i++) {
        g_autoptr(Guard) guard = guard_from_json(json_object_array_get_idx(records, i));
        bool open;
        if (!guard || g_hash_table_contains(guards->known, guard->branch->key))
            continue;
        if (!store_guard_offer(guards->context->store, guards->context->id, guard, &open, error))
            return false;
        g_hash_table_add(guards->known, g_strdup(guard->branch->key));
        if (!open)
            continue;
        g_autofree char *bytes = guard_describe_bytes(guard->branch->bytes, guard->stored);
        announce(guard, "guard_opened", "fuzzing behind", bytes);
        g_ptr_array_add(guards->open, g_steal_pointer(&guard));
        guards->generation++;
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
