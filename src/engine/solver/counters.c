#include "engine/solver/counters.h"

#include "common/base/duration.h"

GHashTable *counters_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
}

Counter *counter_of(GHashTable *counters, const char *name)
{
    Counter *counter = g_hash_table_lookup(counters, name);
    if (!counter)
        g_hash_table_insert(counters, (gpointer)name, counter = g_new0(Counter, 1));
    return counter;
}

void counter_add_try(Counter *counter, bool won, double started)
{
    counter->tries++;
    counter->wins += won;
    counter->seconds += seconds_now() - started;
}

json_object *counters_take(GHashTable *counters)
{
    json_object *all = json_object_new_object();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, counters);
    Counter *counter;
    for (gpointer name; g_hash_table_iter_next(&iterator, &name, (gpointer *)&counter);) {
        json_object *one = json_map(all, name);
        json_set_integer(one, "tries", counter->tries);
        json_set_integer(one, "wins", counter->wins);
        json_set_integer(one, "edges", counter->edges);
        json_set_number(one, "seconds", counter->seconds);
        *counter = (Counter){0};
    }
    return all;
}
