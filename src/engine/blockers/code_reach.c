#include "engine/blockers/code_reach.h"

#include "engine/elf/noreturn_calls.h"

struct Reach {
    const Modules *modules;
    GHashTable *decoded; /* Place -> Decoded */
    GHashTable *callees; /* Place -> whether it never returns */
};

Reach *reach_new(const Modules *modules)
{
    Reach *reach = g_new(Reach, 1);
    *reach = (Reach){modules, g_hash_table_new_full(NULL, NULL, NULL, g_free), g_hash_table_new(NULL, NULL)};
    return reach;
}

void reach_free(Reach *reach)
{
    if (!reach)
        return;
    g_hash_table_unref(reach->decoded);
    g_hash_table_unref(reach->callees);
    g_free(reach);
}

static bool never_returns(Reach *reach, const Module *module, uint64_t callee)
{
    gpointer key = GSIZE_TO_POINTER(place_in(module, callee)), known;
    if (!g_hash_table_lookup_extended(reach->callees, key, NULL, &known))
        g_hash_table_insert(reach->callees, key, known = GINT_TO_POINTER(function_never_returns(module, callee)));
    return known != NULL;
}

static const Decoded *decode(Reach *reach, const Module *module, Place place)
{
    Decoded *decoded = g_hash_table_lookup(reach->decoded, GSIZE_TO_POINTER(place));
    if (decoded)
        return decoded;
    decoded = g_new0(Decoded, 1);
    g_hash_table_insert(reach->decoded, GSIZE_TO_POINTER(place), decoded);
    if (!module_decode(module, place_address(place), decoded))
        *decoded = (Decoded){.flow = FLOW_STOP};
    if (decoded->flow == FLOW_CALL) {
        /* A call that ends its function, or that padding follows, does not return. */
        const Symbol *function = module_function(module, place_address(place));
        bool ends = function ? place_address(place) + decoded->length >= function->address + function->size
                             : decode(reach, module, place + decoded->length)->flow == FLOW_PADDING;
        ends = ends || (decoded->target && never_returns(reach, module, decoded->target));
        if (module_is_runtime_at(module, decoded->target))
            decoded->target = 0;
        if (ends)
            decoded->flow = FLOW_JUMP;
    }
    return decoded;
}

bool reach_is_select(Reach *reach, Place place)
{
    const Module *module = modules_at(reach->modules, place);
    return module && decode(reach, module, place)->selects;
}

GArray *reach_list(Reach *reach, const Place *starts, unsigned count, GHashTable *covered, unsigned most)
{
    GArray *reached = g_array_new(false, false, sizeof(Place));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) pending = g_array_append_vals(g_array_new(false, false, sizeof(Place)), starts, count);
    for (unsigned i = 0; i < pending->len && g_hash_table_size(seen) < most; i++) {
        Place place = g_array_index(pending, Place, i);
        const Module *module = modules_at(reach->modules, place);
        if (!module || g_hash_table_contains(covered, GSIZE_TO_POINTER(place)) ||
            !g_hash_table_add(seen, GSIZE_TO_POINTER(place)))
            continue;
        g_array_append_val(reached, place);
        const Decoded *decoded = decode(reach, module, place);
        enum flow flow = decoded->flow;
        if (decoded->target && (flow == FLOW_BRANCH || flow == FLOW_JUMP || flow == FLOW_CALL))
            g_array_append_vals(pending, &(Place){place_in(module, decoded->target)}, 1);
        if (flow != FLOW_JUMP && flow != FLOW_RETURN && flow != FLOW_STOP)
            g_array_append_vals(pending, &(Place){place + decoded->length}, 1);
    }
    return reached;
}

unsigned reach_count(Reach *reach, const Place *starts, unsigned count, GHashTable *covered, unsigned most)
{
    g_autoptr(GArray) reached = reach_list(reach, starts, count, covered, most);
    return reached->len;
}
