#include "engine/trace/hook_placement.h"

#include "engine/trace/call_convention.h"
#include "engine/trace/function_hooks.h"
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

/* Tests a function of a stripped static program, once for all traces, and hooks it if it behaves as one of libc's. */
static void hook_by_behaviour(Machine *machine, const Mapping *mapping, uint64_t function)
{
    Tracer *tracer = machine->tracer;
    HookSite site = {.address = function - mapping->bias};
    if (!g_hash_table_add(tracer->tested_functions, GSIZE_TO_POINTER(place_in(mapping->module, site.address))))
        return;
    const char *name = recognise_function(machine, function);
    if (!name)
        return;
    site.hook = hook_named(name);
    g_array_append_val(g_hash_table_lookup(tracer->module_hooks, mapping->module), site);
    place_hook(machine, mapping, &site);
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
    if (module && module->is_stripped_static && !machine->context.concrete_call.hook &&
        (module->libc_start == UINT64_MAX || function - mapping->bias >= module->libc_start))
        hook_by_behaviour(machine, mapping, function);
}
