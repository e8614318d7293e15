/* Where the input enters the process: its bytes by read and mmap, its length by those, stat and lseek. */
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "expr/build.h"
#include "trace/machine.h"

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
    if (result.bits == (uint64_t)call->result)
        register_put(&machine->context, machine->arch->result, result);
}

static void note_read(Machine *machine, const Syscall *call, Value count)
{
    int fd = (int)call->args[0];
    bool is_input = process_is_input(machine->process, fd);
    bool scattered = call->number != SYS_read && call->number != SYS_pread64;
    bool positioned = call->number != SYS_read && call->number != SYS_readv && (int64_t)call->args[3] >= 0;
    uint64_t total = (uint64_t)call->result, wanted = 0, position = call->args[3];
    if (is_input && !positioned)
        position = (uint64_t)process_position(machine->process, fd) - total;

    for (uint64_t i = 0; i < (scattered ? call->args[2] : 1); i++) {
        struct iovec part = {GSIZE_TO_POINTER(call->args[1]), call->args[2]};
        if (scattered && !memory_read(machine->memory, call->args[1] + i * sizeof part, &part, sizeof part))
            return;
        uint64_t filled = wanted < total ? MIN(part.iov_len, total - wanted) : 0;
        memory_forget_labels(machine->memory, (uintptr_t)part.iov_base, filled);
        if (is_input)
            label_bytes(machine, (uintptr_t)part.iov_base, position + wanted, filled);
        wanted += part.iov_len;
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
    if (syscall_reads(call->number))
        note_read(machine, call, count);
    uint64_t stated_size = process_stated_size(machine->process, call);
    if (stated_size)
        memory_label(machine->memory, stated_size, input_length(machine));
    switch (call->number) {
    case SYS_mmap:
        memory_forget_labels(machine->memory, result, args[1]);
        if (!(args[3] & MAP_ANONYMOUS) && process_is_input(machine->process, (int)args[4]))
            label_bytes(machine, result, args[5], args[1]);
        break;
    case SYS_mremap:
        if (result != args[0])
            memory_move_labels(machine->memory, args[0], result, MIN(args[1], args[2]));
        break;
    case SYS_lseek:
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
