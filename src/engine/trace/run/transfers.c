#include "engine/trace/run/transfers.h"

#include <limits.h>
#include <sys/socket.h>

#include "engine/expr/expr_build.h"
#include "engine/process/input_detection.h"
#include "engine/process/routes/route_table.h"
#include "engine/trace/call_convention.h"
#include "engine/trace/event_recording.h"

/* The layout of struct mmsghdr, which starts with a struct msghdr, in words. */
enum { MESSAGE_VECTOR = 2, MESSAGE_VECTOR_COUNT = 3, MESSAGE_LENGTH = 7, MESSAGE_WORDS = 8 };
/* Less than any buffer of stdio. */
enum { PIECE_BYTES = 256 };

typedef struct {
    uint64_t address;
    Value size;
} Span;

Value transfer_input_length(const Machine *machine)
{
    return graph_length(machine->graph, g_bytes_get_size(machine->trace->input));
}

void transfer_label_result(Machine *machine, const Syscall *call, Value result)
{
    if (result.bits == (uint64_t)call->result)
        register_put(&machine->context, machine->arch->result,
                     expr_extract(machine->graph, result, 0, 8 * machine_word_bytes(machine)));
}

static Value surplus_of(const Machine *machine, Value size)
{
    return expr_with_constant(machine->graph, OP_SUB, size, size.bits);
}

static Value word_at(Machine *machine, uint64_t start, uint64_t index)
{
    Value word = constant(0, 64);
    memory_load(machine->memory, start + index * machine_word_bytes(machine), machine_word_bytes(machine), true, &word);
    return expr_zext(machine->graph, word, 64);
}

static uint64_t message_address(const Machine *machine, const Syscall *call, uint64_t message)
{
    return call->args[SYSCALL_BUFFER_ARGUMENT] + message * MESSAGE_WORDS * machine_word_bytes(machine);
}

/* The buffers of one of the call's messages. */
static GArray *list_spans(Machine *machine, const Syscall *call, uint64_t message)
{
    GArray *spans = g_array_new(false, false, sizeof(Span));
    uint64_t start = message_address(machine, call, message), count = call->args[SYSCALL_COUNT_ARGUMENT];
    enum buffer_form form = syscall_row(call)->form;
    if (form == BUFFER_PLAIN) {
        Value size = machine->pending.count;
        return g_array_append_vals(spans, &(Span){start, size.node && size.bits == count ? size : constant(count, 64)},
                                   1);
    }
    if (form != BUFFER_VECTOR) {
        count = word_at(machine, start, MESSAGE_VECTOR_COUNT).bits;
        start = word_at(machine, start, MESSAGE_VECTOR).bits;
    }
    for (uint64_t i = 0; i < MIN(count, IOV_MAX); i++)
        g_array_append_vals(spans, &(Span){word_at(machine, start, 2 * i).bits, word_at(machine, start, 2 * i + 1)}, 1);
    return spans;
}

static Value total_size(const Machine *machine, const GArray *spans)
{
    Value total = constant(0, 64);
    for (unsigned i = 0; i < spans->len; i++)
        total = expr_binary(machine->graph, OP_ADD, total, g_array_index(spans, Span, i).size);
    return total;
}

/* The span as far as it lies within the first `total` bytes, of which *done came before it. */
static Span next_span(const GArray *spans, unsigned index, uint64_t total, uint64_t *done)
{
    Span span = g_array_index(spans, Span, index);
    span.size = constant(MIN(span.size.bits, total - *done), 64);
    *done += span.size.bits;
    return span;
}

static bool spans_may_be_symbolic(Machine *machine, const GArray *spans)
{
    for (unsigned i = 0; i < spans->len; i++) {
        const Span *span = &g_array_index(spans, Span, i);
        if (memory_may_be_symbolic(machine->memory, span->address, MIN(span->size.bits, CHANNELS_MAX_BYTES)))
            return true;
    }
    return false;
}

static Payload *gather(Machine *machine, const GArray *spans, uint64_t size)
{
    Payload *payload = payload_new(MIN(size, CHANNELS_MAX_BYTES));
    uint64_t done = 0;
    for (unsigned i = 0; i < spans->len; i++) {
        uint64_t at = done;
        Span span = next_span(spans, i, payload->size, &done);
        if (memory_read(machine->memory, span.address, payload->bytes + at, span.size.bits))
            memory_get_labels(machine->memory, span.address, payload->labels + at, span.size.bits);
    }
    return payload;
}

/* stdio and a copy of constant size drop the size's expression. What ends with the input's last byte grows with it. */
static void set_surplus(const Machine *machine, Payload *payload, Value size)
{
    const Node *last = graph_node(machine->graph, payload->size ? payload->labels[payload->size - 1] >> 3 : 0);
    if (size.node && size.bits == payload->size)
        payload->surplus = surplus_of(machine, size);
    else if (last->op == OP_INPUT && last->first + 1 == g_bytes_get_size(machine->trace->input))
        payload->surplus = surplus_of(machine, transfer_input_length(machine));
}

static Payload *gather_written(Machine *machine, const GArray *spans, uint64_t size)
{
    Payload *payload = gather(machine, spans, size);
    set_surplus(machine, payload, total_size(machine, spans));
    return payload;
}

/* What the file is known to hold from the offset on, which may be less than was asked for. */
static Payload *load_file(Machine *machine, Endpoint file, uint64_t offset, uint64_t size)
{
    const Payload *stored = channels_file(machine->channels, file.inode);
    Payload whole =
        stored && endpoint_delivers(file, DELIVERY_STORED) ? *stored : (Payload){.surplus = constant(0, 64)};
    if (endpoint_delivers(file, DELIVERY_INPUT)) {
        whole.bytes = (uint8_t *)g_bytes_get_data(machine->trace->input, &whole.size);
        whole.surplus = surplus_of(machine, transfer_input_length(machine));
        machine->read_bytes = true;
    } else if (offset + size > whole.size && channels_file_is_cut(machine->channels, file.inode)) {
        record_blind_spot(machine, BLIND_LIMIT, "the limit of 16 MiB on the files that a trace writes", (Value){0});
    }
    Payload *payload = payload_new(offset < whole.size ? MIN(size, whole.size - offset) : 0);
    for (size_t i = 0; whole.bytes && i < payload->size; i++) {
        uint8_t byte = payload->bytes[i] = whole.bytes[offset + i];
        payload->labels[i] = whole.labels ? whole.labels[offset + i]
                                          : graph_input(machine->graph, (uint32_t)(offset + i), byte).node << 3;
    }
    if (offset + size >= whole.size)
        payload->surplus = whole.surplus;
    return payload;
}

/* The file may have been rewritten unseen, so only bytes that are still the same get their labels. */
static void label_if_held(Machine *machine, uint64_t address, const Payload *payload, size_t start, size_t size)
{
    size = start < payload->size ? MIN(size, payload->size - start) : 0;
    for (size_t done = 0, count; done < size; done += count) {
        uint8_t held[MEMORY_PAGE_BYTES];
        Shadow labels[MEMORY_PAGE_BYTES];
        count = MIN(size - done, MEMORY_PAGE_BYTES - (address + done) % MEMORY_PAGE_BYTES);
        if (!memory_read(machine->memory, address + done, held, count))
            return;
        for (size_t i = 0; i < count; i++)
            labels[i] = held[i] == payload->bytes[start + done + i] ? payload->labels[start + done + i] : 0;
        memory_put_labels(machine->memory, address + done, labels, count);
    }
}

void transfer_label_from_file(Machine *machine, Endpoint file, uint64_t offset, uint64_t address, uint64_t size)
{
    g_autoptr(Payload) payload = load_file(machine, file, offset, size);
    label_if_held(machine, address, payload, 0, payload->size);
}

static bool is_stream(Endpoint endpoint)
{
    return endpoint_delivers(endpoint, DELIVERY_QUEUED) || endpoint_delivers(endpoint, DELIVERY_PEER);
}

static bool is_followed_file(const Machine *machine, Endpoint endpoint)
{
    return endpoint_delivers(endpoint, DELIVERY_INPUT) ||
           (endpoint_delivers(endpoint, DELIVERY_STORED) && channels_file(machine->channels, endpoint.inode));
}

/* Where in its file a call that has moved `count` bytes began. preadv2() takes -1 for the descriptor's position. */
static uint64_t start_in_file(const Machine *machine, const Syscall *call, uint64_t count)
{
    unsigned offset = syscall_row(call)->offset;
    if (offset && (int64_t)call->args[offset] >= 0)
        return call->args[offset];
    return (uint64_t)routes_position(machine->process->thread, syscall_descriptor(call)) - count;
}

static void note_unfollowed(Machine *machine, int descriptor, const Payload *payload)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/fd/%d", machine->process->thread, descriptor);
    g_autofree char *name = g_file_read_link(link, NULL), *what = g_strconcat("a descriptor of ", name, NULL);
    if (name && payload_first_value(machine->graph, payload).node)
        record_blind_spot(machine, BLIND_DESCRIPTOR, what, (Value){0});
}

/* The kernel drops datagrams that nobody reads, so only this limit bounds them. */
static bool send_payload(Machine *machine, Endpoint writer, Payload *payload)
{
    return channels_send(machine->channels, writer, payload, place_for_user(machine)) ||
           process_end(machine->process, ENDING_TOO_LARGE);
}

void transfer_begin_write(Machine *machine)
{
    PendingCall *pending = &machine->pending;
    const Syscall *call = &pending->call;
    pending->writer = input_endpoint(machine->process, syscall_descriptor(call));
    uint64_t messages = syscall_row(call)->form == BUFFER_MESSAGES ? call->args[SYSCALL_COUNT_ARGUMENT] : 1;
    for (uint64_t i = 0; is_stream(pending->writer) && i < MIN(messages, IOV_MAX); i++) {
        g_autoptr(GArray) spans = list_spans(machine, call, i);
        Payload *payload = gather_written(machine, spans, total_size(machine, spans).bits);
        pending->sent = payload->size;
        if (!send_payload(machine, pending->writer, payload))
            return;
    }
}

void transfer_note_write(Machine *machine, const Syscall *call)
{
    const PendingCall *pending = &machine->pending;
    uint64_t written = (uint64_t)MAX(call->result, 0);
    if (syscall_row(call)->form == BUFFER_MESSAGES)
        return;
    if (pending->sent > written)
        channels_unsend(machine->channels, pending->writer, pending->sent - written);
    if (written == 0)
        return;
    g_autoptr(GArray) spans = list_spans(machine, call, 0);
    transfer_label_result(machine, call, total_size(machine, spans));
    bool is_stored = endpoint_delivers(pending->writer, DELIVERY_STORED);
    if ((pending->writer.route && !is_stored) ||
        !(is_followed_file(machine, pending->writer) || spans_may_be_symbolic(machine, spans)))
        return;
    g_autoptr(Payload) payload = gather_written(machine, spans, written);
    if (is_stored)
        channels_store(machine->channels, pending->writer.inode, start_in_file(machine, call, written), payload, false);
    else
        note_unfollowed(machine, syscall_descriptor(call), payload);
}

/* Returns the size that it would have for another input. */
static Value read_message(Machine *machine, const Syscall *call, Endpoint reader, uint64_t message, uint64_t size)
{
    const SyscallRow *row = syscall_row(call);
    g_autoptr(GArray) spans = list_spans(machine, call, message);
    Value room = total_size(machine, spans);
    uint64_t filled = MIN(size, room.bits), done = 0;
    for (unsigned i = 0; i < spans->len; i++) {
        Span span = next_span(spans, i, filled, &done);
        memory_forget_labels(machine->memory, span.address, span.size.bits);
    }
    g_autoptr(Payload) payload = NULL;
    if (is_followed_file(machine, reader)) {
        payload = load_file(machine, reader, start_in_file(machine, call, size), filled);
    } else if (is_stream(reader)) {
        payload = gather(machine, spans, filled);
        bool peeks = row->flags && call->args[row->flags] & MSG_PEEK;
        if (!channels_receive(machine->channels, reader, payload, peeks ? RECEIVING_PEEKS : 0) &&
            reader.route->may_alter && channels_have_labels(machine->channels))
            record_blind_spot(machine, BLIND_DESCRIPTOR, "a terminal that is not in raw mode", (Value){0});
    } else {
        return constant(size, 64);
    }
    machine->trace->reads_pieces |= payload->size > 0 && room.bits < MIN(PIECE_BYTES, machine->process->input.size);
    done = 0;
    for (unsigned i = 0; i < spans->len; i++) {
        uint64_t at = done;
        Span span = next_span(spans, i, filled, &done);
        label_if_held(machine, span.address, payload, at, span.size.bits);
    }
    return size == room.bits ? room : expr_with_constant(machine->graph, OP_ADD, payload->surplus, size);
}

void transfer_note_read(Machine *machine, const Syscall *call)
{
    Endpoint reader = input_endpoint(machine->process, syscall_descriptor(call));
    if (syscall_row(call)->form != BUFFER_MESSAGES) {
        transfer_label_result(machine, call, read_message(machine, call, reader, 0, (uint64_t)call->result));
        return;
    }
    for (uint64_t i = 0; i < (uint64_t)call->result; i++) {
        uint64_t address = message_address(machine, call, i) + MESSAGE_LENGTH * machine_word_bytes(machine);
        Value size;
        if (memory_load(machine->memory, address, sizeof(uint32_t), false, &size))
            memory_label_if_held(
                machine->memory, address,
                expr_extract(machine->graph, read_message(machine, call, reader, i, size.bits), 0, size.width));
    }
}

/* A copy moves on the offset that it was pointed to, or else that of the descriptor. */
static uint64_t start_of_copy(Machine *machine, const Syscall *call, unsigned descriptor, unsigned pointer)
{
    Value end = {0};
    if (pointer && call->args[pointer])
        memory_load(machine->memory, call->args[pointer], syscall_row(call)->has_narrow_offset ? 4 : 8, false, &end);
    else
        end.bits = (uint64_t)routes_position(machine->process->thread, (int)call->args[descriptor]);
    return end.bits - (uint64_t)call->result;
}

void transfer_note_copy(Machine *machine, const Syscall *call)
{
    const SyscallRow *row = syscall_row(call);
    uint64_t size = (uint64_t)call->result;
    int destination = (int)call->args[row->destination];
    Endpoint from = input_endpoint(machine->process, syscall_descriptor(call)),
             to = input_endpoint(machine->process, destination);
    g_autoptr(Payload) payload = NULL;
    if (is_followed_file(machine, from))
        payload = load_file(machine, from, start_of_copy(machine, call, row->descriptor, row->offset), size);
    else if (is_stream(from))
        payload = payload_new(MIN(size, CHANNELS_MAX_BYTES));
    if (!payload || (is_stream(from) && !channels_receive(machine->channels, from, payload,
                                                          RECEIVING_UNSEEN | (row->peeks ? RECEIVING_PEEKS : 0))))
        return;
    transfer_label_result(machine, call, expr_with_constant(machine->graph, OP_ADD, payload->surplus, size));
    if (is_stream(to))
        send_payload(machine, to, g_steal_pointer(&payload));
    else if (endpoint_delivers(to, DELIVERY_STORED))
        channels_store(machine->channels, to.inode,
                       start_of_copy(machine, call, row->destination, row->destination_offset), payload, false);
    else if (!to.route)
        note_unfollowed(machine, destination, payload);
}

static void publish(Machine *machine, const Mapping *mapping)
{
    uint64_t size = MIN(mapping->end - mapping->start, CHANNELS_MAX_BYTES);
    for (uint64_t at = 0; at < size; at += MEMORY_PAGE_BYTES) {
        if (!memory_may_be_symbolic(machine->memory, mapping->start + at, MEMORY_PAGE_BYTES))
            continue;
        g_autoptr(Payload) page = payload_new(MEMORY_PAGE_BYTES);
        memory_get_labels(machine->memory, mapping->start + at, page->labels, page->size);
        if (memory_read(machine->memory, mapping->start + at, page->bytes, page->size))
            channels_store(machine->channels, mapping->shared_inode, mapping->offset + at, page, true);
    }
}

void transfer_publish_mappings(Machine *machine)
{
    const GArray *maps = machine->memory->maps;
    for (unsigned i = 0; i < maps->len; i++) {
        const Mapping *mapping = &g_array_index(maps, Mapping, i);
        if (mapping->shared_inode && mapping->writable)
            publish(machine, mapping);
    }
}

void transfer_refresh_mappings(Machine *machine)
{
    const GArray *maps = machine->memory->maps;
    for (unsigned i = 0; i < maps->len; i++) {
        const Mapping *mapping = &g_array_index(maps, Mapping, i);
        if (mapping->shared_inode && channels_file(machine->channels, mapping->shared_inode))
            transfer_label_from_file(machine, (Endpoint){&route_other_file, mapping->shared_inode}, mapping->offset,
                                     mapping->start, mapping->end - mapping->start);
    }
}
