#include "common/spawn/line_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "common/base/error.h"

struct LineReader {
    sd_event_source *source;
    int fd;
    size_t limit;
    GString *line;
    bool skipping; /* the rest of a line that was cut */
    LineFunc func;
    void *data;
};

static void deliver(LineReader *reader, bool cut)
{
    reader->func(reader->line->str, cut, reader->data);
    g_string_truncate(reader->line, 0);
}

static void add_piece(LineReader *reader, const char *piece, size_t size, bool ends_line)
{
    if (reader->skipping) {
        reader->skipping = !ends_line;
        return;
    }
    size_t room = reader->limit - reader->line->len;
    bool cut = size > room;
    g_string_append_len(reader->line, piece, (gssize)MIN(size, room));
    reader->skipping = cut && !ends_line;
    if (cut || ends_line)
        deliver(reader, cut);
}

static void finish(LineReader *reader)
{
    sd_event_source_set_enabled(reader->source, SD_EVENT_OFF);
    if (reader->line->len > 0)
        deliver(reader, false);
}

/* The number of bytes read; 0 if there are none now. */
static ssize_t read_block(LineReader *reader)
{
    char block[1 << 16];
    ssize_t size = read(reader->fd, block, sizeof block);
    if (size <= 0) {
        if (size == 0 || (errno != EAGAIN && errno != EINTR))
            finish(reader);
        return 0;
    }
    for (const char *piece = block, *end = block + size; piece < end;) {
        const char *newline = memchr(piece, '\n', end - piece);
        add_piece(reader, piece, (newline ? newline : end) - piece, newline != NULL);
        piece = newline ? newline + 1 : end;
    }
    return size;
}

static int on_readable(G_GNUC_UNUSED sd_event_source *source, G_GNUC_UNUSED int fd, G_GNUC_UNUSED uint32_t events,
                       void *data)
{
    read_block(data);
    return 0;
}

LineReader *line_reader_new(sd_event *loop, int fd, size_t limit, LineFunc func, void *data, GError **error)
{
    g_autoptr(LineReader) reader = g_new(LineReader, 1);
    *reader = (LineReader){.fd = fd, .limit = limit, .line = g_string_new(NULL), .func = func, .data = data};
    int result = sd_event_add_io(loop, &reader->source, fd, EPOLLIN, on_readable, reader);
    if (result < 0) {
        fail(error, "cannot watch a pipe: %s", g_strerror(-result));
        return NULL;
    }
    return g_steal_pointer(&reader);
}

void line_reader_drain(LineReader *reader)
{
    /* No more than the pipe holds: something that the writer started may still be writing. */
    ssize_t left = fcntl(reader->fd, F_GETPIPE_SZ);
    for (ssize_t size; left >= 0 && (size = read_block(reader)) > 0;)
        left -= size;
    finish(reader);
}

void line_reader_free(LineReader *reader)
{
    if (!reader)
        return;
    sd_event_source_disable_unref(reader->source);
    g_string_free(reader->line, TRUE);
    g_free(reader);
}
