#include "engine/trace/run/symbolic_input.h"

#include <sys/mman.h>
#include <unistd.h>

#include "engine/expr/expr_build.h"
#include "engine/process/guest_syscall.h"
#include "engine/process/input_detection.h"
#include "engine/trace/run/handovers.h"
#include "engine/trace/run/transfers.h"

static void note_mapping(Machine *machine, const Syscall *call)
{
    uint64_t start = (uint64_t)call->result, size = call->args[1], flags = call->args[3];
    memory_forget_labels(machine->memory, start, size);
    if (!(flags & MAP_ANONYMOUS))
        transfer_label_from_file(machine, input_endpoint(machine->process, syscall_descriptor(call)),
                                 call->args[syscall_row(call)->offset], start, size);
}

static void note_move(Machine *machine, const Syscall *call)
{
    uint64_t from = call->args[0], to = (uint64_t)call->result;
    if (to != from)
        memory_move_labels(machine->memory, from, to, MIN(call->args[1], call->args[2]));
}

/* The size of a file that the target has written; concrete if that does not depend on the input. */
static Value size_of_copy(const Machine *machine, uint64_t inode)
{
    const Payload *file = channels_file(machine->channels, inode);
    return file ? expr_with_constant(machine->graph, OP_ADD, file->surplus, file->size) : constant(0, 64);
}

/* A seek from the end gives the length. So does asking for the position afterwards, as tellg() does. */
static void note_seek(Machine *machine, const Syscall *call)
{
    uint64_t distance = call->args[1], origin = call->args[2];
    if (!(origin == SEEK_END || (origin == SEEK_CUR && distance == 0)))
        return;
    Endpoint file = input_endpoint(machine->process, syscall_descriptor(call));
    Value size =
        endpoint_delivers(file, DELIVERY_INPUT) ? transfer_input_length(machine) : size_of_copy(machine, file.inode);
    if (!size.node)
        return;
    Value position = expr_with_constant(machine->graph, OP_ADD, size, distance);
    unsigned buffer = syscall_row(call)->buffer;
    if (buffer)
        memory_label_if_held(machine->memory, call->args[buffer], position);
    else
        transfer_label_result(machine, call, position);
}

static void note_stated_size(Machine *machine, const Syscall *call)
{
    StatedSize stated = input_stated_size(machine->process, call);
    Value size =
        input_has_size(machine->process, stated) ? transfer_input_length(machine) : size_of_copy(machine, stated.inode);
    if (stated.address && size.node)
        memory_label_if_held(machine->memory, stated.address, size);
}

void symbolic_input_begin_syscall(Machine *machine)
{
    PendingCall *pending = &machine->pending;
    unsigned count = machine->arch->kernel.arguments[SYSCALL_COUNT_ARGUMENT];
    *pending = (PendingCall){.count = register_get(machine->graph, &machine->context, count, 64)};
    guest_call_begin(machine->process, machine->context.bytes, &pending->call);
    transfer_publish_mappings(machine);
    handover_check_call(machine, &pending->call);
    if (syscall_row(&pending->call)->effect == EFFECT_WRITES)
        transfer_begin_write(machine);
}

/* The call may have begun before the thread was followed, and a signal's handler may have come between. */
static void match_pending(Machine *machine, const Syscall *call)
{
    PendingCall *pending = &machine->pending;
    if (pending->call.kind == call->kind &&
        memcmp(pending->call.args, call->args, (SYSCALL_COUNT_ARGUMENT + 1) * sizeof *call->args) == 0)
        return;
    if (pending->sent)
        channels_unsend(machine->channels, pending->writer, pending->sent);
    *pending = (PendingCall){.call = *call};
    if (syscall_row(call)->effect == EFFECT_WRITES)
        transfer_begin_write(machine);
}

void symbolic_input_note_syscall(Machine *machine, const Syscall *call)
{
    enum syscall_effect effect = syscall_row(call)->effect;
    match_pending(machine, call);
    switch (call->result < 0 && effect != EFFECT_WRITES ? EFFECT_NONE : effect) {
    case EFFECT_READS:
        transfer_note_read(machine, call);
        break;
    case EFFECT_WRITES:
        transfer_note_write(machine, call);
        transfer_refresh_mappings(machine);
        break;
    case EFFECT_COPIES:
        transfer_note_copy(machine, call);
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
    default:
        break;
    }
    machine->pending = (PendingCall){0};
}
