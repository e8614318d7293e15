#include "engine/trace/run/symbolic_input.h"

#include <sys/mman.h>
#include <unistd.h>

#include "engine/expr/expr_build.h"
#include "engine/process/input_detection.h"
#include "engine/trace/call_convention.h"

static Value input_length(const Machine *machine)
{
    return graph_length(machine->graph, g_bytes_get_size(machine->trace->input));
}

/* The target may have rewritten the file, so only bytes that are still the input's count. */
static void label_bytes(Machine *machine, uint64_t address, uint64_t position, uint64_t count)
{
    size_t size;
    const uint8_t *input = g_bytes_get_data(machine->trace->input, &size);
    Value held;
    for (uint64_t i = 0; i < count && position + i < size; i++) {
        if (memory_load(machine->memory, address + i, 1, false, &held) && held.bits == input[position + i])
            memory_label(machine->memory, address + i,
                         graph_input(machine->graph, (uint32_t)(position + i), input[position + i]));
    }
    machine->read_bytes = true;
}

/* Gives the call's result an expression, if that has the value which the call returned. */
static void label_result(Machine *machine, const Syscall *call, Value result)
{
    if (result.bits == (uint64_t)call->result)
        register_put(&machine->context, machine->arch->result,
                     expr_extract(machine->graph, result, 0, 8 * machine_word_bytes(machine)));
}

static void note_read(Machine *machine, const Syscall *call, Value count)
{
    const SyscallRow *row = syscall_row(call);
    const InputRoute *route = input_route_of(machine->process, call);
    uint64_t buffer = call->args[row->buffer], size = call->args[SYSCALL_COUNT_ARGUMENT];
    uint64_t total = (uint64_t)call->result, wanted = 0, position = call->args[row->offset];
    /* preadv2() takes an offset of -1 for the descriptor's own position. */
    if (route && (!row->offset || (int64_t)position < 0))
        position = (uint64_t)route->position(machine->process->thread, syscall_descriptor(call)) - total;

    for (uint64_t i = 0; i < (row->is_vectored ? size : 1); i++) {
        unsigned word = machine_word_bytes(machine);
        Value start = constant(buffer, 64), room = constant(size, 64);
        if (row->is_vectored && !(memory_load(machine->memory, buffer + 2 * i * word, word, false, &start) &&
                                  memory_load(machine->memory, buffer + (2 * i + 1) * word, word, false, &room)))
            return;
        uint64_t filled = wanted < total ? MIN(room.bits, total - wanted) : 0;
        memory_forget_labels(machine->memory, start.bits, filled);
        if (route)
            label_bytes(machine, start.bits, position + wanted, filled);
        wanted += room.bits;
    }
    if (route && total < wanted)
        label_result(machine, call, expr_with_constant(machine->graph, OP_SUB, input_length(machine), position));
    else if (route && !row->is_vectored)
        label_result(machine, call, count);
}

static void note_mapping(Machine *machine, const Syscall *call)
{
    uint64_t start = (uint64_t)call->result, size = call->args[1], flags = call->args[3];
    memory_forget_labels(machine->memory, start, size);
    if (!(flags & MAP_ANONYMOUS) && input_route_of(machine->process, call))
        label_bytes(machine, start, call->args[syscall_row(call)->offset], size);
}

static void note_move(Machine *machine, const Syscall *call)
{
    uint64_t from = call->args[0], to = (uint64_t)call->result;
    if (to != from)
        memory_move_labels(machine->memory, from, to, MIN(call->args[1], call->args[2]));
}

/* A seek from the end gives the length. So does asking for the position afterwards, as tellg() does. */
static void note_seek(Machine *machine, const Syscall *call)
{
    uint64_t distance = call->args[1], origin = call->args[2];
    if (!(origin == SEEK_END || (origin == SEEK_CUR && distance == 0)) || !input_route_of(machine->process, call))
        return;
    Value position = expr_with_constant(machine->graph, OP_ADD, input_length(machine), distance);
    unsigned buffer = syscall_row(call)->buffer;
    if (buffer)
        memory_label_if_held(machine->memory, call->args[buffer], position);
    else
        label_result(machine, call, position);
}

static void note_stated_size(Machine *machine, const Syscall *call)
{
    uint64_t address = input_length_address(machine->process, call);
    if (address)
        memory_label(machine->memory, address, input_length(machine));
}

void symbolic_input_note_syscall(Machine *machine, const Syscall *call, Value count)
{
    switch (call->result < 0 ? EFFECT_NONE : syscall_row(call)->effect) {
    case EFFECT_READS:
        note_read(machine, call, count);
        break;
    case EFFECT_MAPS:
        note_mapping(machine, call);
        break;
    case EFFECT_MOVES:
        note_move(machine, call);
        break;
    case EFFECT_SEEKS:
        note_seek(machine, call);
        break;
    case EFFECT_STATES_SIZE:
        note_stated_size(machine, call);
        break;
    case EFFECT_NONE:
        break;
    }
}
