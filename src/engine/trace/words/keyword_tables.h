/*
 * A binary search, a tree or a hash table compares the input with few of its keywords, or with none. This reads the
 * others from the target's memory. Each function returns a GPtrArray of strings, the nearest first.
 */
#pragma once

#include "engine/trace/memory/traced_memory.h"

#define KEYWORD_MAX_BYTES 128
#define KEYWORD_CACHE_MAX_WORDS (1 << 19) /* about 30 MB */

/* The text at the address, up to its NUL; NULL if it is longer than KEYWORD_MAX_BYTES, binary, or from the input. */
char *constant_text_at(Memory *memory, uint64_t address);

/* The words that lie around the address, or that pointers there lead to, but for those on the stack. */
GPtrArray *keywords_around(Memory *memory, uint64_t address, uint64_t stack);
/* Where the module's data has a pointer to this constant; 0 if it has none. */
uint64_t find_static_pointer(Memory *memory, uint64_t constant);

/* Gives the keywords to a cache of such arrays. One that would pass KEYWORD_CACHE_MAX_WORDS is emptied first. */
void keyword_cache_add(GHashTable *cache, uint64_t key, GPtrArray *keywords);

/* The constant strings that the filter accepts, in the module that has this code. */
GPtrArray *strings_of_module(Memory *memory, uint64_t code, bool (*accepts)(const char *text));
