/* OUT/aafl/dictionary: the tokens that traces have shown, in the format of AFL++ and libFuzzer. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct AflDictionary AflDictionary;

char *afl_dictionary_path(const char *output);

/* Keeps what an earlier run has written. With NULL it starts empty, and cannot be saved. */
AflDictionary *afl_dictionary_open(const char *output);
void afl_dictionary_free(AflDictionary *dictionary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AflDictionary, afl_dictionary_free)
/* Borrowed. */
const char *afl_dictionary_text(const AflDictionary *dictionary);

/* Passes over a token that is known or too long, and all once the dictionary is full. */
void afl_dictionary_add(AflDictionary *dictionary, const uint8_t *token, size_t size);
/* Replaces the file if there are new tokens. */
bool afl_dictionary_save(AflDictionary *dictionary, GError **error);
