/* The command line of afl-fuzz. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    char letter;
    char *value; /* NULL for a switch */
} AflOption;

typedef struct {
    GArray *options; /* AflOptions, in order */
    char **target;   /* the words after the options; may be empty */
} AflArguments;

/* `words` leave out the name of afl-fuzz itself. An unknown letter is taken for a switch. */
AflArguments *afl_arguments_parse(char *const *words, GError **error);
void afl_arguments_free(AflArguments *arguments);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AflArguments, afl_arguments_free)

bool afl_arguments_have_any(const AflArguments *arguments, const char *letters);
/* The value of the last option with that letter; NULL if there is none. */
const char *afl_arguments_value(const AflArguments *arguments, char letter);

/* Appends to `words` the options whose letters are in `only` (NULL: all) and not in `except`. */
void afl_arguments_write(const AflArguments *arguments, const char *only, const char *except, GStrvBuilder *words);

/* The modes that need no instrumented target: CoreSight, blind, FRIDA, QEMU, Unicorn, Wine and Nyx. */
#define AFL_BINARY_ONLY_MODES "AnOQUWXY"
