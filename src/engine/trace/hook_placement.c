#include "engine/trace/hook_placement.h"

#include "engine/trace/call_convention.h"
#include "engine/trace/comparison_recognition.h"
#include "engine/trace/libc_recognition.h"

typedef struct {
    uint64_t address;
    bool is_slot; /* the function's address is stored there */
    const Hook *hook;
} HookSite;

static void append_sites(GArray *sites, const GArray *symbols, bool is_slot)
{
    for (unsigned i = 0; i < symbols->len; i++) {
        const Symbol *symbol = &g_array_index(symbols, Symbol, i);
        HookSite site = {symbol->address, is_slot, hook_named(symbol->name)};
        if (site.hook)
            g_array_append_val(sites, site);
    }
}

static bool read_pointer(Machine *machine, uint64_t address, uint64_t *pointer)
{
    Value word = {0};
    bool readable = memory_load(machine->memory, address, machine_word_bytes(machine), false, &word);
    *pointer = word.bits;
    return readable;
}

static void place_hook(Machine *machine, const Mapping *mapping, const HookSite *site)
{
    uint64_t address = site->address + mapping->bias;
    if (!site->is_slot || read_pointer(machine, address, &address))
        g_hash_table_insert(machine->hooks, GSIZE_TO_POINTER(address), (gpointer)site->hook);
}

static void keep_hook(Machine *machine, const Mapping *mapping, uint64_t function, const Hook *hook)
{
    HookSite site = {function - mapping->bias, false, hook};
    g_array_append_val(g_hash_table_lookup(machine->tracer->module_hooks, mapping->module), site);
    place_hook(machine, mapping, &site);
    /* The instructions that the test has fetched have yet to get their hooks. */
    machine->tracer->check++;
}

/* Tests a function of a stripped static program, once for all traces, and hooks it if it behaves as one of libc's. */
static void hook_by_behaviour(Machine *machine, const Mapping *mapping, uint64_t function)
{
    if (!g_hash_table_add(machine->tracer->tested_functions,
                          GSIZE_TO_POINTER(place_in(mapping->module, function - mapping->bias))))
        return;
    const char *name = recognise_function(machine, function);
    if (name)
        keep_hook(machine, mapping, function, hook_named(name));
}

/* Likewise for one of the user's functions, when it is first called on a text from the input. */
static void hook_own_comparison(Machine *machine, const Mapping *mapping, uint64_t function)
{
    GHashTable *tested = machine->tracer->own_comparisons;
    gpointer place = GSIZE_TO_POINTER(place_in(mapping->module, function - mapping->bias));
    unsigned second_text = g_hash_table_contains(tested, place) ? 0 : second_text_argument(machine);
    if (!second_text || !g_hash_table_contains(machine->tracer->module_hooks, mapping->module))
        return;
    Hook found = {.is_concrete = true, .is_users = true}, *hook = NULL;
    if (!g_hash_table_contains(machine->hooks, GSIZE_TO_POINTER(function)) &&
        recognise_comparison(machine, function, second_text, &found.comparison))
        keep_hook(machine, mapping, function, hook = g_memdup2(&found, sizeof found));
    g_hash_table_insert(tested, place, hook);
}

/* libc picks its string functions at run time and strips their names, so only the slots lead to them. */
static const GArray *hook_sites_of(Machine *machine, const Mapping *mapping)
{
    Module *module = mapping->module;
    GArray *sites = g_hash_table_lookup(machine->tracer->module_hooks, module);
    if (sites)
        return sites;
    sites = g_array_new(false, false, sizeof(HookSite));
    g_hash_table_insert(machine->tracer->module_hooks, module, sites);
    append_sites(sites, module->functions, false);
    append_sites(sites, module->slots, true);
    /* A call through a slot lands on a stub, so hooks_test_callee() never sees these functions. */
    for (unsigned i = 0; module->is_stripped_static && i < module->nameless_slots->len; i++) {
        uint64_t function;
        if (read_pointer(machine, g_array_index(module->nameless_slots, uint64_t, i) + mapping->bias, &function))
            hook_by_behaviour(machine, mapping, function);
    }
    return sites;
}

void hooks_resolve(Machine *machine)
{
    const GArray *maps = machine->memory->maps;
    for (unsigned m = 0; m < maps->len; m++) {
        const Mapping *mapping = &g_array_index(maps, Mapping, m);
        if (!mapping->module)
            continue;
        machine->has_stripped_libc |= mapping->module->is_stripped_static;
        const GArray *sites = hook_sites_of(machine, mapping);
        for (unsigned i = 0; i < sites->len; i++)
            place_hook(machine, mapping, &g_array_index(sites, HookSite, i));
    }
}

void hooks_test_callee(Machine *machine)
{
    uint64_t function = machine->context.pc;
    const Mapping *mapping = maps_find(machine->memory->maps, function);
    const Module *module = mapping ? mapping->module : NULL;
    if (!module || machine->context.concrete_call.hook)
        return;
    bool is_in_libc = function - mapping->bias >= module->libc_start;
    if (module->is_stripped_static && (module->libc_start == UINT64_MAX || is_in_libc))
        hook_by_behaviour(machine, mapping, function);
    if (!is_in_libc && !module->is_runtime)
        hook_own_comparison(machine, mapping, function);
}
