#include "engine/trace/call_convention.h"

#include "engine/expr/expr_build.h"

enum { FRAME_BYTES = 64, STACK_ALIGNMENT = 16 };

static uint64_t argument_on_stack(const Machine *machine, unsigned index)
{
    return machine_sp(machine) + (uint64_t)machine_word_bytes(machine) * (1 + index);
}

Value call_argument(Machine *machine, unsigned index)
{
    Value value = constant(0, 64);
    if (machine->arch->arguments[index])
        return register_get(machine->graph, &machine->context, machine->arch->arguments[index], 64);
    memory_load(machine->memory, argument_on_stack(machine, index), machine_word_bytes(machine), true, &value);
    return expr_zext(machine->graph, value, 64);
}

void call_forget_argument(Machine *machine, unsigned index)
{
    if (machine->arch->arguments[index])
        machine->context.symbolic[machine->arch->arguments[index] / 8] = false;
    else
        memory_store(machine->memory, argument_on_stack(machine, index),
                     constant(call_argument(machine, index).bits, 8 * machine_word_bytes(machine)));
}

bool call_begin(Machine *machine, uint64_t function, const uint64_t arguments[4], uint64_t stack,
                uint64_t return_address)
{
    const Arch *arch = machine->arch;
    Context *context = &machine->context;
    unsigned width = 8 * machine_word_bytes(machine);
    uint64_t sp = stack - stack % STACK_ALIGNMENT - FRAME_BYTES - (arch->link ? 0 : width / 8);
    bool stored = arch->link || memory_store(machine->memory, sp, constant(return_address, width));
    if (arch->link)
        register_put(context, arch->link, constant(return_address, 64));
    register_put(context, arch->sp, constant(sp, 64));
    for (unsigned i = 0; i < 4; i++) {
        if (arch->arguments[i])
            register_put(context, arch->arguments[i], constant(arguments[i], 64));
        else
            stored &= memory_store(machine->memory, argument_on_stack(machine, i), constant(arguments[i], width));
    }
    context->pc = function;
    return stored;
}

bool call_came_from_libc(const Machine *machine)
{
    const Mapping *caller = maps_find(machine->memory->maps, machine->context.pc);
    return caller && caller->module && machine->context.pc - caller->bias >= caller->module->libc_start;
}

void call_label_pair(Machine *machine, unsigned first, unsigned second, Value value)
{
    Context *context = &machine->context;
    bool big_endian = machine->arch->architecture->big_endian;
    unsigned low = big_endian ? second : first, high = big_endian ? first : second;
    if (value.bits != (register_bits(context, high) << 32 | register_bits(context, low)))
        return;
    register_put(context, low, expr_extract(machine->graph, value, 0, 32));
    register_put(context, high, expr_extract(machine->graph, value, 32, 32));
}
