#include "campaign/discovery/blocker_ages.h"

#include <math.h>

typedef struct {
    Blocker *blocker;
    Moment first_seen;
    bool wanted; /* whatever its age */
    bool queued; /* with this input */
} Suspect;

struct Suspects {
    StallRule rule;
    GHashTable *by_key;
};

static void suspect_free(void *data)
{
    Suspect *suspect = data;
    blocker_free(suspect->blocker);
    g_free(suspect);
}

static GHashTable *table_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, suspect_free);
}

Suspects *suspects_new(StallRule rule)
{
    Suspects *suspects = g_new(Suspects, 1);
    *suspects = (Suspects){rule, table_new()};
    return suspects;
}

void suspects_set_rule(Suspects *suspects, StallRule rule)
{
    suspects->rule = rule;
}

void suspects_free(Suspects *suspects)
{
    if (!suspects)
        return;
    g_hash_table_unref(suspects->by_key);
    g_free(suspects);
}

void suspects_update(Suspects *suspects, GPtrArray *blockers, Moment when, bool after_solution)
{
    g_autoptr(GHashTable) earlier = suspects->by_key;
    suspects->by_key = table_new();
    for (unsigned i = 0; i < blockers->len; i++) {
        Suspect *suspect = g_new(Suspect, 1);
        *suspect = (Suspect){.blocker = g_steal_pointer(&blockers->pdata[i]), when, .wanted = after_solution};
        const Suspect *known = g_hash_table_lookup(earlier, suspect->blocker->key);
        if (known) {
            suspect->first_seen = known->first_seen;
            suspect->wanted = known->wanted;
            suspect->queued = known->queued && g_strcmp0(known->blocker->input, suspect->blocker->input) == 0;
        }
        g_hash_table_replace(suspects->by_key, suspect->blocker->key, suspect);
    }
    g_ptr_array_set_size(blockers, 0);
}

GPtrArray *suspects_due(const Suspects *suspects, Moment when, bool stalled)
{
    GPtrArray *due = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, suspects->by_key);
    for (Suspect *suspect; g_hash_table_iter_next(&iterator, NULL, (void **)&suspect);)
        if (!suspect->queued &&
            (stalled || suspect->wanted || stall_rule_is_met(suspects->rule, suspect->first_seen, when)))
            g_ptr_array_add(due, suspect->blocker);
    return due;
}

void suspects_mark_queued(Suspects *suspects, const GPtrArray *blockers)
{
    for (unsigned i = 0; i < blockers->len; i++) {
        Suspect *suspect = g_hash_table_lookup(suspects->by_key, ((const Blocker *)blockers->pdata[i])->key);
        suspect->wanted = suspect->queued = true;
    }
}

double suspects_deadline(const Suspects *suspects)
{
    double earliest = INFINITY;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, suspects->by_key);
    for (Suspect *suspect; g_hash_table_iter_next(&iterator, NULL, (void **)&suspect);)
        if (!suspect->wanted)
            earliest = MIN(earliest, suspect->first_seen.seconds + suspects->rule.seconds);
    return earliest;
}
