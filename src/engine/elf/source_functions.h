/* The functions that a module's author wrote, with the copies of each that were inlined. */
#pragma once

#include "engine/elf/elf_module.h"

typedef struct {
    char *key;
    char *name;
    char *source;        /* FILE:LINE; NULL without debug information */
    uint64_t code_bytes; /* of its largest copy */
    GArray *places;      /* of Place: where a piece of some copy begins */
} SourceFunction;

/* Lists the module's functions from its debug information, or else from its symbols, which do not show inlining. */
GPtrArray *source_functions_of(Module *module);
