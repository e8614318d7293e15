#include "campaign/discovery/blocker_ages.h"

#include <math.h>

typedef struct {
    Blocker *blocker;
    Moment first_seen;
    bool wanted; /* it is due whatever its age */
    bool queued; /* with this input */
} AgedBlocker;

struct BlockerAges {
    StallRule rule;
    GHashTable *by_key;
};

static void aged_blocker_free(void *data)
{
    AgedBlocker *aged = data;
    blocker_free(aged->blocker);
    g_free(aged);
}

static GHashTable *table_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, aged_blocker_free);
}

BlockerAges *blocker_ages_new(StallRule rule)
{
    BlockerAges *ages = g_new(BlockerAges, 1);
    *ages = (BlockerAges){rule, table_new()};
    return ages;
}

void blocker_ages_set_rule(BlockerAges *ages, StallRule rule)
{
    ages->rule = rule;
}

void blocker_ages_free(BlockerAges *ages)
{
    if (!ages)
        return;
    g_hash_table_unref(ages->by_key);
    g_free(ages);
}

void blocker_ages_update(BlockerAges *ages, GPtrArray *blockers, Moment when, bool after_solution)
{
    g_autoptr(GHashTable) earlier = ages->by_key;
    ages->by_key = table_new();
    for (unsigned i = 0; i < blockers->len; i++) {
        AgedBlocker *aged = g_new(AgedBlocker, 1);
        *aged = (AgedBlocker){.blocker = g_steal_pointer(&blockers->pdata[i]), when, .wanted = after_solution};
        const AgedBlocker *known = g_hash_table_lookup(earlier, aged->blocker->key);
        if (known) {
            aged->first_seen = known->first_seen;
            aged->wanted = known->wanted;
            aged->queued = known->queued && g_strcmp0(known->blocker->input, aged->blocker->input) == 0;
        }
        g_hash_table_replace(ages->by_key, aged->blocker->key, aged);
    }
    g_ptr_array_set_size(blockers, 0);
}

GPtrArray *blocker_ages_due(const BlockerAges *ages, Moment when, bool stalled)
{
    GPtrArray *due = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, ages->by_key);
    for (AgedBlocker *aged; g_hash_table_iter_next(&iterator, NULL, (void **)&aged);)
        if (!aged->queued && (stalled || aged->wanted || stall_rule_is_met(ages->rule, aged->first_seen, when)))
            g_ptr_array_add(due, aged->blocker);
    return due;
}

void blocker_ages_mark_queued(BlockerAges *ages, const GPtrArray *blockers)
{
    for (unsigned i = 0; i < blockers->len; i++) {
        AgedBlocker *aged = g_hash_table_lookup(ages->by_key, ((const Blocker *)blockers->pdata[i])->key);
        aged->wanted = aged->queued = true;
    }
}

double blocker_ages_deadline(const BlockerAges *ages)
{
    double earliest = INFINITY;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, ages->by_key);
    for (AgedBlocker *aged; g_hash_table_iter_next(&iterator, NULL, (void **)&aged);)
        if (!aged->wanted)
            earliest = MIN(earliest, aged->first_seen.seconds + ages->rule.seconds);
    return earliest;
}
