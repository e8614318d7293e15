/* Reads lines from a pipe on the event loop, in bounded memory. */
#pragma once

#include "common/spawn/event_loop.h"

/* `line` has no newline. One that is longer than the limit arrives once, `cut` to it. Must not free the reader. */
typedef void (*LineFunc)(const char *line, bool cut, void *data);

typedef struct LineReader LineReader;

/* Borrows `fd`, which must be non-blocking. */
LineReader *line_reader_new(sd_event *loop, int fd, size_t limit, LineFunc func, void *data, GError **error);
/* For when the writer has ended: delivers what is still in the pipe, an unfinished last line included. */
void line_reader_drain(LineReader *reader);
void line_reader_free(LineReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LineReader, line_reader_free)
