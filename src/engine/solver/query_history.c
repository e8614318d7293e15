#include "engine/solver/query_history.h"

#include "common/base/lists.h"

static void asked_free(gpointer data)
{
    Asked *asked = data;
    g_array_unref((GArray *)asked->freedom.offsets);
    g_free(asked);
}

GPtrArray *asked_new(void)
{
    return g_ptr_array_new_with_free_func(asked_free);
}

static bool includes(const GArray *all, const GArray *some)
{
    for (unsigned i = 0; i < some->len; i++) {
        if (!offsets_contain(all, offsets_at(some, i)))
            return false;
    }
    return true;
}

Asked *asked_enter(GPtrArray *list, const Query *query, Freedom freedom)
{
    Asked entry = {freedom, .checks = query->checks->len};
    for (unsigned i = 0; i < query->count; i++)
        entry.allowed_values += query->domains[i].count;
    each_of (Asked, known, list) {
        if (known->freedom.merged == freedom.merged && known->checks == entry.checks &&
            known->allowed_values == entry.allowed_values && known->freedom.offsets->len == freedom.offsets->len &&
            includes(known->freedom.offsets, freedom.offsets)) {
            known->freedom.keeping = MAX(known->freedom.keeping, freedom.keeping);
            return known;
        }
    }
    entry.freedom.offsets = g_array_copy((GArray *)freedom.offsets);
    g_ptr_array_add(list, g_memdup2(&entry, sizeof entry));
    return list->pdata[list->len - 1];
}

bool asked_rules_out(const GPtrArray *list, Freedom freedom)
{
    each_of (const Asked, known, list) {
        if (known->verdict == VERDICT_IMPOSSIBLE && known->freedom.merged == freedom.merged &&
            known->freedom.keeping >= freedom.keeping && includes(known->freedom.offsets, freedom.offsets))
            return true;
    }
    return false;
}

bool asked_leaves_doubt(const GPtrArray *list)
{
    each_of (const Asked, known, list) {
        if (known->verdict == VERDICT_UNKNOWN && !asked_rules_out(list, known->freedom))
            return true;
    }
    return false;
}
