#include "engine/solver/verdict_cache.h"

#include "engine/solver/packed_formula.h"

GHashTable *verdict_cache_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

KnownVerdict *verdict_cache_enter(GHashTable *cache, const Query *query)
{
    g_autofree PackedFormula *formula = formula_pack(query);
    g_autofree char *digest = formula_digest(formula);
    KnownVerdict *known = g_hash_table_lookup(cache, digest);
    if (known)
        return known;
    if (g_hash_table_size(cache) == VERDICT_CACHE_MAX_ENTRIES)
        g_hash_table_remove_all(cache);
    known = g_malloc0(sizeof *known + query->count);
    g_hash_table_insert(cache, g_steal_pointer(&digest), known);
    return known;
}

void verdict_remember(KnownVerdict *known, const Query *query, enum verdict verdict, const char *method)
{
    known->verdict = verdict;
    known->method = method;
    for (unsigned i = 0; i < query->count; i++)
        known->answer[i] = (uint8_t)query->values[i];
}

void verdict_recall(const KnownVerdict *known, Query *query)
{
    for (unsigned i = 0; i < query->count; i++)
        query->values[i] = known->answer[i];
}
