/*
 * /proc does not tell which socket is the other end of which, and a connection may be written before it is accepted.
 * So a reader is paired with the writer whose waiting bytes are those that it got.
 */
#include "engine/trace/memory/channels.h"

#include <string.h>

#include "common/base/lists.h"
#include "engine/expr/expr_build.h"

enum { MAX_SKIPPED_WRITES = 16, LEAST_OVERLAP = 4, MAX_QUEUED_BYTES = 2 * CHANNELS_MAX_BYTES };

typedef struct {
    Payload *content;
    size_t capacity;
    bool is_cut;
} File;

/* One descriptor's side of a pipe or socket. */
typedef struct Stream Stream;
struct Stream {
    Endpoint endpoint;
    GQueue writes;   /* of Payload: those that were not read to their end */
    size_t consumed; /* of the first of them */
    Value last_surplus;
    uint64_t origin;
    bool has_labels, was_read, has_read_labels;
    Stream *partner; /* that it last read from */
};

struct Channels {
    Graph *graph;
    GHashTable *files;  /* by inode */
    GPtrArray *streams; /* the oldest first */
    size_t file_bytes, queued_bytes;
    bool have_labels;
};

Payload *payload_new(size_t size)
{
    Payload *payload = g_new(Payload, 1);
    *payload = (Payload){size, g_malloc0(size + 1), g_new0(Shadow, size + 1), constant(0, 64)};
    return payload;
}

void payload_free(Payload *payload)
{
    if (!payload)
        return;
    g_free(payload->bytes);
    g_free(payload->labels);
    g_free(payload);
}

Value payload_first_value(const Graph *graph, const Payload *payload)
{
    for (size_t i = 0; i < payload->size; i++) {
        Value value = graph_value(graph, payload->labels[i] >> 3);
        if (payload->labels[i] && value_reads_bytes(graph, value))
            return value;
    }
    return constant(0, 8);
}

static void file_free(gpointer file)
{
    payload_free(((File *)file)->content);
    g_free(file);
}

static void stream_free(gpointer stream)
{
    g_queue_clear_full(&((Stream *)stream)->writes, (GDestroyNotify)payload_free);
    g_free(stream);
}

Channels *channels_new(Graph *graph)
{
    Channels *channels = g_new(Channels, 1);
    *channels = (Channels){graph, g_hash_table_new_full(NULL, NULL, NULL, file_free),
                           .streams = g_ptr_array_new_with_free_func(stream_free)};
    return channels;
}

void channels_free(Channels *channels)
{
    g_hash_table_unref(channels->files);
    g_ptr_array_unref(channels->streams);
    g_free(channels);
}

bool channels_have_labels(const Channels *channels)
{
    return channels->have_labels;
}

static File *find_file(const Channels *channels, uint64_t inode)
{
    return g_hash_table_lookup(channels->files, GSIZE_TO_POINTER(inode));
}

const Payload *channels_file(const Channels *channels, uint64_t inode)
{
    const File *file = find_file(channels, inode);
    return file ? file->content : NULL;
}

bool channels_file_is_cut(const Channels *channels, uint64_t inode)
{
    const File *file = find_file(channels, inode);
    return file && file->is_cut;
}

static void grow(Channels *channels, File *file, size_t size)
{
    Payload *content = file->content;
    if (size > file->capacity) {
        file->capacity = MAX(size, 2 * file->capacity);
        content->bytes = g_realloc(content->bytes, file->capacity);
        content->labels = g_renew(Shadow, content->labels, file->capacity);
    }
    memset(content->bytes + content->size, 0, size - content->size);
    memset(content->labels + content->size, 0, (size - content->size) * sizeof(Shadow));
    channels->file_bytes += size - content->size;
    content->size = size;
}

void channels_store(Channels *channels, uint64_t inode, uint64_t offset, const Payload *payload, bool keeps_labels)
{
    File *file = find_file(channels, inode);
    if (!file && !payload_first_value(channels->graph, payload).node)
        return;
    if (!file) {
        file = g_memdup2(&(File){.content = payload_new(0)}, sizeof *file);
        g_hash_table_insert(channels->files, GSIZE_TO_POINTER(inode), file);
    }
    channels->have_labels = true;
    Payload *content = file->content;
    uint64_t room = content->size + CHANNELS_MAX_BYTES - channels->file_bytes;
    if (offset > room || payload->size > room - offset) {
        file->is_cut = true;
        return;
    }
    if (offset + payload->size > content->size) {
        grow(channels, file, offset + payload->size);
        content->surplus = expr_binary(channels->graph, OP_ADD, content->surplus, payload->surplus);
    }
    for (size_t i = 0; i < payload->size; i++) {
        if (!keeps_labels || payload->labels[i] || content->bytes[offset + i] != payload->bytes[i])
            content->labels[offset + i] = payload->labels[i];
        content->bytes[offset + i] = payload->bytes[i];
    }
}

static Stream *stream_of(Channels *channels, Endpoint endpoint)
{
    for (unsigned i = channels->streams->len; i-- > 0;) {
        Stream *stream = channels->streams->pdata[i];
        if (stream->endpoint.route == endpoint.route && stream->endpoint.inode == endpoint.inode)
            return stream;
    }
    Stream *stream = g_memdup2(&(Stream){endpoint, .last_surplus = constant(0, 64)}, sizeof *stream);
    g_ptr_array_add(channels->streams, stream);
    return stream;
}

bool channels_send(Channels *channels, Endpoint writer, Payload *payload, uint64_t origin)
{
    Stream *stream = stream_of(channels, writer);
    if (!stream->has_labels && payload_first_value(channels->graph, payload).node) {
        stream->has_labels = channels->have_labels = true;
        stream->origin = origin;
    }
    channels->queued_bytes += payload->size;
    if (payload->size > 0)
        g_queue_push_tail(&stream->writes, payload);
    else
        payload_free(payload);
    return channels->queued_bytes <= MAX_QUEUED_BYTES;
}

static void drop_write(Channels *channels, Payload *write)
{
    channels->queued_bytes -= write->size;
    payload_free(write);
}

void channels_unsend(Channels *channels, Endpoint writer, size_t count)
{
    Stream *stream = stream_of(channels, writer);
    Payload *last = g_queue_peek_tail(&stream->writes);
    size_t consumed = stream->writes.length == 1 ? stream->consumed : 0;
    if (!last || count == 0 || count > last->size - consumed)
        return;
    last->size -= count;
    channels->queued_bytes -= count;
    last->surplus = constant(0, 64);
    if (last->size == consumed) {
        drop_write(channels, g_queue_pop_tail(&stream->writes));
        stream->consumed -= consumed;
    }
}

/* Where in a stream the bytes of a payload lie, from its offset `start` on. */
typedef struct {
    Stream *stream;
    unsigned write;
    size_t offset, start;
} Match;

/* How many bytes there are from there on, if they are all the payload's; else 0. */
static size_t overlap(Match match, const Payload *payload)
{
    size_t at = match.start;
    for (const GList *link = g_queue_peek_nth_link(&match.stream->writes, match.write); link && at < payload->size;
         link = link->next, match.offset = 0) {
        const Payload *write = link->data;
        size_t count = MIN(write->size - match.offset, payload->size - at);
        if (memcmp(write->bytes + match.offset, payload->bytes + at, count) != 0)
            return 0;
        at += count;
    }
    return at - match.start;
}

/*
 * The rest of a datagram is lost if the buffer is too small, and a flush drops whole writes. Bytes that were written
 * before the input was read come first, and one of them may have looked like the start of the first write.
 */
static bool find_elsewhere(Stream *stream, const Payload *payload, Match *match)
{
    for (unsigned i = 1; i <= MIN(stream->writes.length, MAX_SKIPPED_WRITES); i++) {
        *match = (Match){stream, .write = i % stream->writes.length};
        if (overlap(*match, payload))
            return true;
    }
    const Payload *first = g_queue_peek_head(&stream->writes);
    for (size_t start = 1; first && start < payload->size; start++) {
        *match = (Match){stream, .offset = stream->consumed, .start = start};
        if (overlap(*match, payload) >= MIN(LEAST_OVERLAP, first->size - stream->consumed))
            return true;
    }
    return false;
}

/* The streams that the reader may have read from, the likeliest first. */
static GPtrArray *list_sources(const Channels *channels, Stream *reader)
{
    GPtrArray *sources = g_ptr_array_new();
    if (reader->partner)
        g_ptr_array_add(sources, reader->partner);
    each_of (Stream, stream, endpoint_delivers(reader->endpoint, DELIVERY_PEER) ? channels->streams : NULL) {
        if (stream != reader && stream != reader->partner && stream->endpoint.route == reader->endpoint.route &&
            stream->writes.length > 0)
            g_ptr_array_add(sources, stream);
    }
    if (reader != reader->partner)
        g_ptr_array_add(sources, reader);
    return sources;
}

static bool find_match(const Channels *channels, Stream *reader, const Payload *payload, bool is_unseen, Match *match)
{
    g_autoptr(GPtrArray) sources = list_sources(channels, reader);
    each_of (Stream, stream, sources) {
        *match = (Match){stream, .offset = stream->consumed};
        if (is_unseen ? stream->writes.length > 0 : overlap(*match, payload) > 0)
            return true;
    }
    each_of (Stream, stream, is_unseen ? NULL : sources) {
        if (find_elsewhere(stream, payload, match))
            return true;
    }
    return false;
}

/* Fills the payload, and moves the match on to its end. */
static void take(const Channels *channels, Match *match, Payload *payload)
{
    const GList *link = g_queue_peek_nth_link(&match->stream->writes, match->write);
    for (size_t at = match->start; link && at < payload->size; link = link->next) {
        const Payload *write = link->data;
        size_t count = MIN(write->size - match->offset, payload->size - at);
        memcpy(payload->bytes + at, write->bytes + match->offset, count);
        memcpy(payload->labels + at, write->labels + match->offset, count * sizeof(Shadow));
        at += count;
        match->offset += count;
        if (match->offset < write->size)
            return;
        payload->surplus = expr_binary(channels->graph, OP_ADD, payload->surplus, write->surplus);
        *match = (Match){match->stream, .write = match->write + 1};
    }
}

bool channels_receive(Channels *channels, Endpoint endpoint, Payload *payload, unsigned how)
{
    Stream *reader = stream_of(channels, endpoint);
    if (payload->size == 0) {
        if (reader->partner)
            payload->surplus = reader->partner->last_surplus;
        return true;
    }
    Match match;
    if (!find_match(channels, reader, payload, how & RECEIVING_UNSEEN, &match))
        return false;
    take(channels, &match, payload);
    Stream *stream = reader->partner = match.stream;
    stream->was_read = true;
    reader->has_read_labels |= payload_first_value(channels->graph, payload).node != 0;
    if (how & RECEIVING_PEEKS)
        return true;
    for (unsigned i = 0; i < match.write; i++)
        drop_write(channels, g_queue_pop_head(&stream->writes));
    stream->consumed = match.offset;
    stream->last_surplus = payload->surplus;
    return true;
}

void channels_each_unread(const Channels *channels, UnreadFunc func, void *data)
{
    each_of (const Stream, stream, channels->streams) {
        if (stream->has_labels && !stream->was_read && !stream->has_read_labels)
            func(stream->endpoint.route, stream->origin, data);
    }
}
