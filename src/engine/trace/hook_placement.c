#include "engine/trace/hook_placement.h"

#include "engine/trace/call_convention.h"
#include "engine/trace/function_hooks.h"
#include "engine/trace/libc_recognition.h"

typedef struct {
    uint64_t address;
    bool is_slot; /* the function's address is stored there */
    const Hook *hook;
} Anchor;

static void append_anchors(GArray *anchors, const GArray *symbols, bool is_slot)
{
    for (unsigned i = 0; i < symbols->len; i++) {
        const Symbol *symbol = &g_array_index(symbols, Symbol, i);
        Anchor anchor = {symbol->address, is_slot, hook_named(symbol->name)};
        if (anchor.hook)
            g_array_append_val(anchors, anchor);
    }
}

static bool read_pointer(Machine *machine, uint64_t address, uint64_t *pointer)
{
    Value word = {0};
    bool readable = memory_load(machine->memory, address, machine_word_bytes(machine), false, &word);
    *pointer = word.bits;
    return readable;
}

static void place_hook(Machine *machine, const Mapping *mapping, const Anchor *anchor)
{
    uint64_t address = anchor->address + mapping->bias;
    if (!anchor->is_slot || read_pointer(machine, address, &address))
        g_hash_table_insert(machine->hooks, GSIZE_TO_POINTER(address), (gpointer)anchor->hook);
}

/* Tests a function of a stripped static program, once for all traces, and hooks it if it behaves as one of libc's. */
static void hook_by_behaviour(Machine *machine, const Mapping *mapping, uint64_t function)
{
    Tracer *tracer = machine->tracer;
    Anchor anchor = {.address = function - mapping->bias};
    if (!g_hash_table_add(tracer->met_callees, GSIZE_TO_POINTER(place_in(mapping->module, anchor.address))))
        return;
    const char *name = recognise_function(machine, function);
    if (!name)
        return;
    anchor.hook = hook_named(name);
    g_array_append_val(g_hash_table_lookup(tracer->module_hooks, mapping->module), anchor);
    place_hook(machine, mapping, &anchor);
}

/* libc picks its string functions at run time and strips their names, so only the slots lead to them. */
static const GArray *anchors_of(Machine *machine, const Mapping *mapping)
{
    Module *module = mapping->module;
    GArray *anchors = g_hash_table_lookup(machine->tracer->module_hooks, module);
    if (anchors)
        return anchors;
    anchors = g_array_new(false, false, sizeof(Anchor));
    g_hash_table_insert(machine->tracer->module_hooks, module, anchors);
    append_anchors(anchors, module->functions, false);
    append_anchors(anchors, module->slots, true);
    /* A call through a slot lands on a stub, so hooks_meet_callee() never sees these functions. */
    for (unsigned i = 0; module->is_stripped_static && i < module->nameless_slots->len; i++) {
        uint64_t function;
        if (read_pointer(machine, g_array_index(module->nameless_slots, uint64_t, i) + mapping->bias, &function))
            hook_by_behaviour(machine, mapping, function);
    }
    return anchors;
}

void hooks_resolve(Machine *machine)
{
    const GArray *maps = machine->memory->maps;
    for (unsigned m = 0; m < maps->len; m++) {
        const Mapping *mapping = &g_array_index(maps, Mapping, m);
        if (!mapping->module)
            continue;
        machine->has_nameless_code |= mapping->module->is_stripped_static;
        const GArray *anchors = anchors_of(machine, mapping);
        for (unsigned i = 0; i < anchors->len; i++)
            place_hook(machine, mapping, &g_array_index(anchors, Anchor, i));
    }
}

void hooks_meet_callee(Machine *machine)
{
    uint64_t function = machine->context.pc;
    const Mapping *mapping = maps_find(machine->memory->maps, function);
    const Module *module = mapping ? mapping->module : NULL;
    if (module && module->is_stripped_static && !machine->context.muted.hook &&
        (module->libc_start == UINT64_MAX || function - mapping->bias >= module->libc_start))
        hook_by_behaviour(machine, mapping, function);
}
