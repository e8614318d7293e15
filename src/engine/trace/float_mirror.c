#include "engine/trace/float_mirror.h"

#include "engine/expr/expr_build.h"
#include "engine/trace/control_flow.h"
#include "engine/trace/execute.h"
#include "engine/trace/native_step.h"

enum { ROUNDING_SLACK = 0x3FFF }; /* of a stored number */

static Value corrected(Graph *graph, Value rehearsed, Value real, uint64_t slack)
{
    uint64_t difference = rehearsed.bits ^ real.bits;
    return difference & ~slack ? real : expr_with_constant(graph, OP_XOR, rehearsed, difference);
}

static void copy_word(Context *to, const Context *from, unsigned offset)
{
    memcpy(to->bytes + offset, from->bytes + offset, 8);
    memcpy(to->shadow + offset, from->shadow + offset, 8 * sizeof(Shadow));
    to->symbolic[offset / 8] = from->symbolic[offset / 8];
}

static void take_registers(Machine *machine, const Code *code, const Context *rehearsed)
{
    Context *context = &machine->context;
    bool sets_flags = false;
    for (const Micro *micro = code->micros; micro->kind != MICRO_JUMP; micro++) {
        if (micro->kind != MICRO_PUT && micro->kind != MICRO_PUT_UNDOABLE)
            continue;
        unsigned offset = micro->offset & ~7u;
        bool is_flags = machine->arch->role(offset) == REGISTER_FLAGS;
        uint64_t slack = is_flags ? machine->arch->slack_of_flags : machine->arch->slack;
        sets_flags |= is_flags;
        if (machine->arch->role(offset) == REGISTER_MIRROR)
            copy_word(context, rehearsed, offset);
        else
            register_put(context, offset,
                         corrected(machine->graph, register_get(machine->graph, rehearsed, offset, 64),
                                   constant(register_bits(context, offset), 64), slack));
    }
    /* Compilers put such instructions between a comparison and its branch. */
    for (unsigned offset = 0; !sets_flags && offset < machine->arch->state_bytes; offset += 8) {
        if (machine->arch->role(offset) == REGISTER_FLAGS)
            copy_word(context, rehearsed, offset);
    }
}

/* Runs the micros and undoes them. Gives the stores, with their new values, or NULL if it gave up. */
static GArray *rehearse(Machine *machine, Instruction *instruction, Context *outcome)
{
    g_autoptr(GArray) journal = g_array_new(false, false, sizeof(Overwrite));
    Context start = machine->context;
    machine->memory->journal = journal;
    GArray *stores = execute_micros(machine, instruction) ? g_array_copy(journal) : NULL;
    for (unsigned i = 0; stores && i < stores->len; i++) {
        Overwrite *store = &g_array_index(stores, Overwrite, i);
        memory_load(machine->memory, store->address, store->old.width / 8u, true, &store->old);
    }
    memory_roll_back(machine->memory, 0);
    machine->memory->journal = NULL;
    *outcome = machine->context;
    machine->context = start;
    return stores;
}

void float_mirror_forget(Machine *machine)
{
    for (unsigned offset = 0; offset < machine->arch->state_bytes; offset += 8) {
        if (machine->arch->role(offset) == REGISTER_MIRROR)
            register_put(&machine->context, offset, constant(UINT64_MAX, 64));
    }
}

bool float_mirror_step(Machine *machine, Instruction *instruction)
{
    Context rehearsed;
    g_autoptr(GArray) stores = rehearse(machine, instruction, &rehearsed);
    if (!native_step(machine, instruction))
        return false;
    if (!stores) {
        float_mirror_forget(machine);
        return true;
    }
    take_registers(machine, instruction->code, &rehearsed);
    for (unsigned i = 0; i < stores->len; i++) {
        const Overwrite *store = &g_array_index(stores, Overwrite, i);
        Value real;
        if (memory_load(machine->memory, store->address, store->old.width / 8u, false, &real))
            memory_label(machine->memory, store->address, corrected(machine->graph, store->old, real, ROUNDING_SLACK));
    }
    if (rehearsed.pc == machine->context.pc)
        record_control_flow(machine, instruction);
    return true;
}
