/* Where the input enters the process: its bytes by read and mmap, its length by those, stat and lseek. */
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

static void set_result(Machine *machine, const Syscall *call, Value result)
{
    Value stored;
    if (call->kind != CALL_LLSEEK && result.bits == (uint64_t)call->result)
        register_put(&machine->context, machine->arch->result,
                     expr_extract(machine->graph, result, 0, 8 * machine_word_bytes(machine)));
    if (call->kind == CALL_LLSEEK && memory_load(machine->memory, call->args[3], 8, false, &stored) &&
        stored.bits == result.bits)
        memory_label(machine->memory, call->args[3], result);
}

static void note_read(Machine *machine, const Syscall *call, Value count)
{
    int fd = (int)call->args[0];
    bool is_input = process_is_input(machine->process, fd);
    bool scattered = call->kind == CALL_READV || call->kind == CALL_PREADV;
    bool positioned = (call->kind == CALL_PREAD || call->kind == CALL_PREADV) && (int64_t)call->args[3] >= 0;
    uint64_t total = (uint64_t)call->result, wanted = 0, position = call->args[3];
    if (is_input && !positioned)
        position = (uint64_t)process_position(machine->process, fd) - total;

    for (uint64_t i = 0; i < (scattered ? call->args[2] : 1); i++) {
        unsigned word = machine_word_bytes(machine);
        Value start = constant(call->args[1], 64), room = constant(call->args[2], 64);
        if (scattered && !(memory_load(machine->memory, call->args[1] + 2 * i * word, word, false, &start) &&
                           memory_load(machine->memory, call->args[1] + (2 * i + 1) * word, word, false, &room)))
            return;
        uint64_t filled = wanted < total ? MIN(room.bits, total - wanted) : 0;
        memory_forget_labels(machine->memory, start.bits, filled);
        if (is_input)
            label_bytes(machine, start.bits, position + wanted, filled);
        wanted += room.bits;
    }
    if (is_input && total < wanted)
        set_result(machine, call, expr_with_constant(machine->graph, OP_SUB, input_length(machine), position));
    else if (is_input && !scattered)
        set_result(machine, call, count);
}

void machine_note_syscall(Machine *machine, const Syscall *call, Value count)
{
    const uint64_t *args = call->args;
    uint64_t result = (uint64_t)call->result;
    if (call->result < 0)
        return;
    if (syscall_reads(call))
        note_read(machine, call, count);
    uint64_t stated_size = process_stated_size(machine->process, call);
    if (stated_size)
        memory_label(machine->memory, stated_size, input_length(machine));
    switch (call->kind) {
    case CALL_MMAP:
        memory_forget_labels(machine->memory, result, args[1]);
        if (!(args[3] & MAP_ANONYMOUS) && process_is_input(machine->process, (int)args[4]))
            label_bytes(machine, result, args[5], args[1]);
        break;
    case CALL_MREMAP:
        if (result != args[0])
            memory_move_labels(machine->memory, args[0], result, MIN(args[1], args[2]));
        break;
    case CALL_LSEEK:
    case CALL_LLSEEK:
        if (args[2] == SEEK_END && process_is_input(machine->process, (int)args[0]))
            set_result(machine, call, expr_with_constant(machine->graph, OP_ADD, input_length(machine), args[1]));
        /* As tellg() asks after seeking the end. */
        if (args[2] == SEEK_CUR && args[1] == 0 && process_is_input(machine->process, (int)args[0]))
            set_result(machine, call, input_length(machine));
        break;
    default:
        break;
    }
}
