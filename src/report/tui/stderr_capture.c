#include "report/tui/stderr_capture.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/text.h"

#define MOST_LINES 200
#define LONGEST_LINE_BYTES 4096

/* A file in memory, since a full pipe would stop the daemons whenever this process waits for one of them. */
struct StderrCapture {
    int file, terminal;
    off_t consumed;
    GQueue lines, troubles;
};

StderrCapture *stderr_capture_start(void)
{
    int file = isatty(STDERR_FILENO) ? memfd_create("log", MFD_CLOEXEC) : -1;
    if (file < 0)
        return NULL;
    StderrCapture *capture = g_new(StderrCapture, 1);
    *capture = (StderrCapture){.file = file, .terminal = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)};
    fcntl(file, F_SETFL, O_APPEND);
    dup2(file, STDERR_FILENO);
    return capture;
}

static void keep(GQueue *lines, const char *line)
{
    g_queue_push_tail(lines, text_printable(line));
    if (lines->length > MOST_LINES)
        g_free(g_queue_pop_head(lines));
}

static void read_lines(StderrCapture *capture, bool repeats_all)
{
    char line[LONGEST_LINE_BYTES + 1];
    for (ssize_t size; (size = pread(capture->file, line, LONGEST_LINE_BYTES, capture->consumed)) > 0;) {
        char *end = memchr(line, '\n', size);
        if (!end && size < LONGEST_LINE_BYTES)
            break;
        *(end ? end : line + size) = '\0';
        capture->consumed += end ? end + 1 - line : size;
        keep(&capture->lines, line);
        if (repeats_all || text_matches(line, "\\A\\S+ \\S+: (warning|error|critical): ") || !g_ascii_isdigit(line[0]))
            keep(&capture->troubles, line);
    }
    /* What was read takes no more memory. */
    fallocate(capture->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, capture->consumed);
}

const GQueue *stderr_capture_lines(StderrCapture *capture)
{
    if (capture)
        read_lines(capture, false);
    return capture ? &capture->lines : NULL;
}

void stderr_capture_end(StderrCapture *capture)
{
    if (!capture)
        return;
    read_lines(capture, true);
    dup2(capture->terminal, STDERR_FILENO);
    for (const GList *link = capture->troubles.head; link; link = link->next)
        fprintf(stderr, "%s\n", (const char *)link->data);
    g_queue_clear_full(&capture->lines, g_free);
    g_queue_clear_full(&capture->troubles, g_free);
    close(capture->terminal);
    close(capture->file);
    g_free(capture);
}
