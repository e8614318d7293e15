/* Where the statements of a module's own source begin. System headers and the fuzzer's runtime are left out. */
#pragma once

#include "engine/elf/elf_module.h"

typedef struct {
    const char *path; /* equal paths are one pointer */
    unsigned number;
} SourceLine;

typedef struct {
    uint64_t address;
    unsigned line; /* an index into `lines` */
} Statement;

typedef struct {
    GArray *lines;      /* of SourceLine, each once */
    GArray *statements; /* of Statement, by address; empty without debug information */
    GStringChunk *paths;
} LineTable;

LineTable *line_table_read(Module *module);
void line_table_free(LineTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LineTable, line_table_free)

/* The statements that begin at the address, and their number. */
const Statement *line_table_at(const LineTable *table, uint64_t address, unsigned *count);
