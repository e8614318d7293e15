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

static void append_recognised(Machine *machine, GArray *anchors, const Mapping *mapping)
{
    const GArray *slots = mapping->module->nameless_slots;
    for (unsigned i = 0; i < slots->len; i++) {
        uint64_t slot = g_array_index(slots, uint64_t, i), function;
        const char *name =
            read_pointer(machine, slot + mapping->bias, &function) ? recognise_function(machine, function) : NULL;
        if (name)
            g_array_append_vals(anchors, &(Anchor){slot, true, hook_named(name)}, 1);
    }
}

/* libc picks its string functions at run time and strips their names, so only the slots lead to them. */
static const GArray *anchors_of(Machine *machine, const Mapping *mapping)
{
    Tracer *tracer = machine->tracer;
    Module *module = mapping->module;
    GArray *anchors = g_hash_table_lookup(tracer->module_hooks, module);
    if (!anchors) {
        anchors = g_array_new(false, false, sizeof(Anchor));
        append_anchors(anchors, module->functions, false);
        append_anchors(anchors, module->slots, true);
        if (module_is_stripped_static(module))
            append_recognised(machine, anchors, mapping);
        g_hash_table_insert(tracer->module_hooks, module, anchors);
    }
    return anchors;
}

void hooks_resolve(Machine *machine)
{
    const GArray *maps = machine->memory->maps;
    for (unsigned m = 0; m < maps->len; m++) {
        const Mapping *mapping = &g_array_index(maps, Mapping, m);
        const GArray *anchors = mapping->module ? anchors_of(machine, mapping) : NULL;
        machine->has_nameless_code |= anchors && module_is_stripped_static(mapping->module);
        for (unsigned i = 0; anchors && i < anchors->len; i++) {
            const Anchor *anchor = &g_array_index(anchors, Anchor, i);
            uint64_t address = anchor->address + mapping->bias;
            if (!anchor->is_slot || read_pointer(machine, address, &address))
                g_hash_table_insert(machine->hooks, GSIZE_TO_POINTER(address), (gpointer)anchor->hook);
        }
    }
}

void hooks_meet_callee(Machine *machine)
{
    uint64_t function = machine->context.pc;
    const Mapping *mapping = maps_find(machine->memory->maps, function);
    Module *module = mapping ? mapping->module : NULL;
    if (!module || machine->context.muted.hook || !module_is_stripped_static(module) ||
        (module->libc_start != UINT64_MAX && function - mapping->bias < module->libc_start) ||
        !g_hash_table_add(machine->tracer->met_callees, GSIZE_TO_POINTER(place_in(module, function - mapping->bias))))
        return;
    Anchor anchor = {.address = function - mapping->bias};
    Instruction *caller = machine->previous;
    const char *name = recognise_function(machine, function);
    machine->previous = caller;
    if (!name)
        return;
    anchor.hook = hook_named(name);
    g_array_append_val(g_hash_table_lookup(machine->tracer->module_hooks, module), anchor);
    g_hash_table_insert(machine->hooks, GSIZE_TO_POINTER(function), (gpointer)anchor.hook);
}
