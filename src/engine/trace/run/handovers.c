#include "engine/trace/run/handovers.h"

#include "engine/process/routes/route_table.h"
#include "engine/process/traced_tasks.h"
#include "engine/trace/call_convention.h"
#include "engine/trace/event_recording.h"

enum { MAX_TEXTS = 1024, MAX_TEXT_BYTES = 4096, MAX_MESSAGE_BYTES = 1 << 20 };

/* Takes an array of pointers, as argv is. */
static bool texts_may_be_symbolic(Machine *machine, uint64_t array)
{
    unsigned word = machine_word_bytes(machine);
    Value text, letter;
    for (unsigned i = 0;
         i < MAX_TEXTS && memory_load(machine->memory, array + i * word, word, false, &text) && text.bits; i++) {
        size_t length = 0;
        while (length < MAX_TEXT_BYTES && memory_load(machine->memory, text.bits + length, 1, false, &letter) &&
               letter.bits)
            length++;
        if (memory_may_be_symbolic(machine->memory, text.bits, length))
            return true;
    }
    return false;
}

void handover_check_call(Machine *machine, const Syscall *call)
{
    enum syscall_effect effect = syscall_row(call)->effect;
    /* A message of System V starts with its type, which its size leaves out. */
    uint64_t size = MIN(call->args[SYSCALL_COUNT_ARGUMENT], MAX_MESSAGE_BYTES) + machine_word_bytes(machine);
    if (effect == EFFECT_QUEUES && memory_may_be_symbolic(machine->memory, call->args[SYSCALL_BUFFER_ARGUMENT], size))
        record_blind_spot(machine, BLIND_DESCRIPTOR, "a message queue", (Value){0});
    if (effect == EFFECT_EXECUTES &&
        (texts_may_be_symbolic(machine, call->args[1]) || texts_may_be_symbolic(machine, call->args[2])))
        record_blind_spot(machine, BLIND_PROGRAM, "the arguments or environment of another program", (Value){0});
}

static bool reads_labels(Machine *machine, pid_t thread, const Syscall *call)
{
    enum syscall_effect effect = syscall_row(call)->effect;
    if (call->result <= 0 || (effect != EFFECT_READS && effect != EFFECT_COPIES && effect != EFFECT_MAPS))
        return false;
    Endpoint source = routes_find(&machine->process->input, thread, syscall_descriptor(call));
    if (!endpoint_delivers(source, DELIVERY_QUEUED) && !endpoint_delivers(source, DELIVERY_PEER))
        return endpoint_delivers(source, DELIVERY_INPUT) ||
               (endpoint_delivers(source, DELIVERY_STORED) && channels_file(machine->channels, source.inode));
    g_autoptr(Payload) payload = payload_new(MIN((uint64_t)call->result, CHANNELS_MAX_BYTES));
    return channels_receive(machine->channels, source, payload, RECEIVING_UNSEEN) &&
           payload_first_value(machine->graph, payload).node;
}

void handover_note_foreign_call(pid_t thread, const Syscall *call, bool has_ended, void *data)
{
    Machine *machine = data;
    const Task *task = task_find(machine->process, thread),
               *present = task_find(machine->process, machine->process->thread);
    /* The child of vfork() runs in its parent's memory. */
    if (!has_ended && present && task->space == present->space)
        handover_check_call(machine, call);
    if (!has_ended || !reads_labels(machine, thread, call))
        return;
    g_autofree char *name = task_read_file(thread, "comm");
    g_autofree char *what = g_strdup_printf("another program (%s)", name ? g_strchomp(name) : "?");
    record_blind_spot(machine, BLIND_PROGRAM, what, (Value){0});
}

static void note_unread(const InputRoute *route, uint64_t origin, void *data)
{
    Trace *trace = data;
    g_autofree char *what = g_strconcat(route->name, " that the target itself does not read", NULL);
    BlindSpot spot = {BLIND_DESCRIPTOR, g_intern_string(what), origin, .first = UINT32_MAX};
    if (trace->blind_spots->len < TRACE_MAX_BLIND_SPOTS)
        g_array_append_val(trace->blind_spots, spot);
}

/* A target that has decided on the input's bytes is no mere client, and what it leaves unread is its reply. */
void handover_note_unread(Machine *machine)
{
    Trace *trace = machine->trace;
    for (unsigned i = 0; i < trace->events->len; i++) {
        const Event *event = trace_event(trace, i);
        if (event_steers(event) && !trace_site(trace, event)->in_runtime &&
            node_reads_bytes(graph_node(trace->graph, event->condition)))
            return;
    }
    if (trace->ending == ENDING_EXITED)
        channels_each_unread(machine->channels, note_unread, trace);
}
