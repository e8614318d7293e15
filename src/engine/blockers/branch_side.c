#include "engine/blockers/branch_side.h"

#include <inttypes.h>

enum { HASH_DIGITS = 16 };

unsigned bucket_of_pass(uint32_t pass)
{
    static const uint32_t highest[SIDE_BUCKETS - 1] = {1, 2, 3, 4, 8, 16, 32, 128};
    unsigned bucket = 0;
    while (bucket < G_N_ELEMENTS(highest) && pass > highest[bucket])
        bucket++;
    return bucket;
}

guint side_hash(gconstpointer data)
{
    const Side *side = data;
    return (guint)(((side->place * 31 + side->caller) * 31 + side->destination) * 31 + side->bucket);
}

gboolean side_equal(gconstpointer a, gconstpointer b)
{
    const Side *x = a, *y = b;
    return x->place == y->place && x->caller == y->caller && x->destination == y->destination && x->bucket == y->bucket;
}

bool side_is_decided_by(const Side *side, const Trace *trace, const Event *event)
{
    return event_may_be_blocker(event) && trace_site(trace, event)->place == side->place &&
           trace_site(trace, event)->caller == side->caller &&
           (side->bucket == bucket_of_pass(event->pass) || side->bucket == SIDE_BUCKETS + (uint64_t)event->pass ||
            side->bucket == SIDE_ENTRIES + event->entry);
}

int side_find_event(const Side *side, const Trace *trace)
{
    for (unsigned i = 0; i < trace->events->len; i++) {
        if (side_is_decided_by(side, trace, trace_event(trace, i)))
            return (int)i;
    }
    return -1;
}

char *side_key(const Side *side, const Modules *modules)
{
    GString *key = g_string_new(NULL);
    const Place places[] = {side->place, side->caller, side->destination};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        Module *module = modules_at(modules, places[i]);
        g_string_append_printf(key, "%.*s:%" PRIx64 ":", HASH_DIGITS, module ? module_hash(module) : "",
                               place_address(places[i]));
    }
    g_string_append_printf(key, "%" PRIx64, side->bucket);
    return g_string_free(key, false);
}

static bool find_place(const Modules *modules, const char *hash, const char *address, Place *place)
{
    *place = 0;
    for (unsigned i = 0; *hash && !*place && i < modules->list->len; i++) {
        Module *module = g_ptr_array_index(modules->list, i);
        if (g_str_has_prefix(module_hash(module), hash))
            *place = place_in(module, g_ascii_strtoull(address, NULL, 16));
    }
    return !*hash || *place;
}

bool side_from_key(const char *key, const Modules *modules, Side *side)
{
    g_auto(GStrv) parts = g_strsplit(key, ":", -1);
    if (g_strv_length(parts) != 7)
        return false;
    side->bucket = g_ascii_strtoull(parts[6], NULL, 16);
    return find_place(modules, parts[0], parts[1], &side->place) &&
           find_place(modules, parts[2], parts[3], &side->caller) &&
           find_place(modules, parts[4], parts[5], &side->destination);
}
