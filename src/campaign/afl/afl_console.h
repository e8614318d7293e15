/* What afl-fuzz prints when it has no screen. It goes to a file, so that a busy reader never holds the fuzzer up. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    long offset;
    int64_t cycles_begun; /* above 0 once afl-fuzz is fuzzing */
    bool finished;        /* it stopped at a limit of its own, such as -V */
    char *fatal;          /* why it gave up; else NULL */
} AflConsole;

void afl_console_note(AflConsole *console, const char *line);
/* Notes the lines that the file has gained, and empties it when it has grown large. */
void afl_console_read(AflConsole *console, const char *path);
void afl_console_clear(AflConsole *console);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(AflConsole, afl_console_clear)
