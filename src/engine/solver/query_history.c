#include "engine/solver/query_history.h"

#include "common/base/lists.h"

static void past_query_free(gpointer data)
{
    PastQuery *past = data;
    g_array_unref((GArray *)past->scope.offsets);
    g_free(past);
}

GPtrArray *query_history_new(void)
{
    return g_ptr_array_new_with_free_func(past_query_free);
}

static bool includes(const GArray *all, const GArray *some)
{
    for (unsigned i = 0; i < some->len; i++) {
        if (!offsets_contain(all, offsets_at(some, i)))
            return false;
    }
    return true;
}

PastQuery *query_history_enter(GPtrArray *list, const Query *query, QueryScope scope)
{
    PastQuery entry = {scope, .checks = query->checks->len};
    for (unsigned i = 0; i < query->count; i++)
        entry.allowed_values += query->domains[i].count;
    each_of (PastQuery, known, list) {
        if (known->scope.merged == scope.merged && known->checks == entry.checks &&
            known->allowed_values == entry.allowed_values && known->scope.offsets->len == scope.offsets->len &&
            includes(known->scope.offsets, scope.offsets)) {
            known->scope.keeping = MAX(known->scope.keeping, scope.keeping);
            return known;
        }
    }
    entry.scope.offsets = g_array_copy((GArray *)scope.offsets);
    g_ptr_array_add(list, g_memdup2(&entry, sizeof entry));
    return list->pdata[list->len - 1];
}

bool query_history_rules_out(const GPtrArray *list, QueryScope scope)
{
    each_of (const PastQuery, known, list) {
        if (known->verdict == VERDICT_IMPOSSIBLE && known->scope.merged == scope.merged &&
            known->scope.keeping >= scope.keeping && includes(known->scope.offsets, scope.offsets))
            return true;
    }
    return false;
}

bool query_history_leaves_doubt(const GPtrArray *list)
{
    each_of (const PastQuery, known, list) {
        if (known->verdict == VERDICT_UNKNOWN && !query_history_rules_out(list, known->scope))
            return true;
    }
    return false;
}
