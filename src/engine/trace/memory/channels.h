/* Shadow memory for what the kernel holds: the bytes that the target has written to files, pipes and sockets. */
#pragma once

#include "engine/process/routes/routes.h"
#include "engine/trace/memory/shadow.h"

/* Of all files together, and of one write to a pipe or socket. */
#define CHANNELS_MAX_BYTES (16u << 20)

/* Bytes on their way, with their labels. */
typedef struct {
    size_t size;
    uint8_t *bytes;
    Shadow *labels;
    Value surplus; /* by how much its size would differ for another input; 0 in this run */
} Payload;

/* Its bytes are 0, and have no labels. */
Payload *payload_new(size_t size);
void payload_free(Payload *payload);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Payload, payload_free)
/* Its first label, as an expression; concrete if it has none. */
Value payload_first_value(const Graph *graph, const Payload *payload);

typedef struct Channels Channels;

Channels *channels_new(Graph *graph);
void channels_free(Channels *channels);
/* Whether any label has gone into one. */
bool channels_have_labels(const Channels *channels);

/* What was written to the file, as far as labels are among it; NULL if none are. */
const Payload *channels_file(const Channels *channels, uint64_t inode);
/* Whether labels were written beyond that, for lack of room. */
bool channels_file_is_cut(const Channels *channels, uint64_t inode);
/* With `keeps_labels`, a byte that has no label and stays the same keeps the one that it had. */
void channels_store(Channels *channels, uint64_t inode, uint64_t offset, const Payload *payload, bool keeps_labels);

/* Takes the payload. `origin` is kept for channels_each_unread(). Returns false once too much lies unread. */
bool channels_send(Channels *channels, Endpoint writer, Payload *payload, uint64_t origin);
/* Takes back the end of the last payload, which the kernel did not accept. */
void channels_unsend(Channels *channels, Endpoint writer, size_t count);

enum receiving {
    RECEIVING_PEEKS = 1,  /* the bytes stay for the next reader */
    RECEIVING_UNSEEN = 2, /* the payload's bytes are not known, and are filled in too */
};

/* Gives its labels and surplus to a payload that was read. False if its bytes are none that were seen written. */
bool channels_receive(Channels *channels, Endpoint reader, Payload *payload, unsigned how);

typedef void (*UnreadFunc)(const InputRoute *route, uint64_t origin, void *data);
/* Reports each writer of labels from which nothing was read, and which has not itself read any. */
void channels_each_unread(const Channels *channels, UnreadFunc func, void *data);
