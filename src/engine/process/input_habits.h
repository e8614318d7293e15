/* How a fuzz target takes its input when it runs by itself, away from afl-fuzz. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    char **argv;
    bool on_stdin;
    bool is_named;   /* "@@" stood for it */
    bool has_driver; /* that of libFuzzer or AFL++ */
} LoneCommand;

/* `has_input_file`: the target reads a fixed path, as with afl-fuzz -f. The caller frees `argv`. */
LoneCommand lone_command(const char *program, char *const *argv, bool has_input_file, const char *input);
