#include "engine/trace/run/float_mirror.h"

#include "engine/expr/expr_build.h"
#include "engine/trace/control_flow.h"
#include "engine/trace/event_recording.h"
#include "engine/trace/execute.h"
#include "engine/trace/run/native_step.h"

enum { ROUNDING_SLACK = 1 << 14, WIDE_ROUNDING_SLACK = 1 << 24 }; /* of a stored number, below 64 bits and with them */

/* An estimate with an expression counts as lost if the real value is not near it. */
static Value lose(Machine *machine, Value simulated, Value real)
{
    machine->trace->lost_estimates += simulated.node != 0;
    record_blind_instruction(machine, simulated);
    return real;
}

static Value corrected(Machine *machine, Value simulated, Value real, uint64_t slack)
{
    uint64_t difference = simulated.bits ^ real.bits;
    return difference & ~slack ? lose(machine, simulated, real)
                               : expr_with_constant(machine->graph, OP_XOR, simulated, difference);
}

static Value rounded_alike(Machine *machine, Value simulated, Value real)
{
    uint64_t error = (real.bits - simulated.bits) & width_mask(real.width);
    return MIN(error, -error & width_mask(real.width)) >= (real.width == 64 ? WIDE_ROUNDING_SLACK : ROUNDING_SLACK)
               ? lose(machine, simulated, real)
               : expr_with_constant(machine->graph, OP_ADD, simulated, error);
}

static void copy_word(Context *to, const Context *from, unsigned offset)
{
    memcpy(to->bytes + offset, from->bytes + offset, 8);
    memcpy(to->shadow + offset, from->shadow + offset, 8 * sizeof(Shadow));
    to->symbolic[offset / 8] = from->symbolic[offset / 8];
}

static void take_registers(Machine *machine, const Code *code, const Context *simulated)
{
    Context *context = &machine->context;
    bool sets_flags = false;
    for (const Micro *micro = code->micros; micro->kind != MICRO_JUMP; micro++) {
        if (!micro_is_put(micro))
            continue;
        unsigned offset = micro->offset & ~7u;
        enum register_role role = machine->arch->role(offset);
        bool is_flags = role == REGISTER_FLAGS;
        uint64_t slack = is_flags ? machine->arch->slack_of_flags : machine->arch->slack;
        sets_flags |= is_flags;
        if (role == REGISTER_MIRROR)
            machine->trace->lost_estimates += simulated->symbolic[offset / 8] && !context->symbolic[offset / 8];
        else
            register_put(context, offset,
                         corrected(machine, register_get(machine->graph, simulated, offset, 64),
                                   constant(register_bits(context, offset), 64), slack));
    }
    /* Compilers put floating-point instructions between a comparison and its branch, so the flags keep their
     * expressions. */
    const StateWords *flags = &machine->tracer->flag_words;
    for (unsigned i = 0; !sets_flags && i < flags->count; i++)
        copy_word(context, simulated, flags->offsets[i]);
}

/* Runs the micro-operations and undoes them. Returns their stores, with the new values; NULL if they gave up. */
static GArray *simulate(Machine *machine, Instruction *instruction, Context *outcome)
{
    Context start = machine->context;
    GArray *outer = memory_begin_journal(machine->memory);
    GArray *stores = execute_micros(machine, instruction) ? memory_journalled_stores(machine->memory) : NULL;
    memory_end_journal(machine->memory, outer);
    *outcome = machine->context;
    machine->context = start;
    return stores;
}

void float_mirror_forget(Machine *machine)
{
    const StateWords *mirrors = &machine->tracer->mirror_words;
    for (unsigned i = 0; i < mirrors->count; i++)
        register_put(&machine->context, mirrors->offsets[i], constant(UINT64_MAX, 64));
}

bool float_mirror_step(Machine *machine, Instruction *instruction)
{
    Context simulated;
    g_autoptr(GArray) stores = simulate(machine, instruction, &simulated);
    /* The new estimates are in place before the step, so that reading the real registers can correct them. */
    const StateWords *mirrors = &machine->tracer->mirror_words;
    for (unsigned i = 0; stores && i < mirrors->count; i++)
        copy_word(&machine->context, &simulated, mirrors->offsets[i]);
    if (!stores)
        float_mirror_forget(machine);
    if (!native_step(machine, instruction))
        return false;
    if (!stores)
        return true;
    machine->trace->mirrored_steps++;
    take_registers(machine, instruction->code, &simulated);
    for (unsigned i = 0; i < stores->len; i++) {
        const StoredValue *store = &g_array_index(stores, StoredValue, i);
        Value real;
        if (memory_load(machine->memory, store->address, store->value.width / 8u, false, &real))
            memory_label(machine->memory, store->address, rounded_alike(machine, store->value, real));
    }
    if (simulated.pc == machine->context.pc)
        record_control_flow(machine, instruction);
    return true;
}
