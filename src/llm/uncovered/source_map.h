/* A target's source files and functions, and which of their lines have run. */
#pragma once

#include "engine/elf/elf_module.h"

typedef struct Routine Routine;

typedef struct {
    Routine *routine;      /* NULL outside any */
    unsigned probes, hits; /* the pieces of its machine code, and how many of them have run */
    unsigned witness;      /* the number of the first input that ran it */
    bool has_two_parts;    /* it holds a condition and the statement that depends on it */
} SourceLine;

/* A module without debug information has its disassembly as one, in which the first line of each block counts. */
typedef struct {
    char *path, *name;
    char *text;          /* NULL if it cannot be read, or must not be */
    char **rows, **code; /* its lines from index 0; the same without comments and the content of literals */
    unsigned row_count;
    bool is_disassembly;
    GArray *lines;       /* of SourceLine, by number */
    GPtrArray *routines; /* by their first line */
    Routine *remainder;  /* has the code outside those, such as a grammar's actions */
} SourceFile;

typedef struct {
    unsigned line;
    Routine *routine;
    bool is_call; /* else only its address is taken */
} Mention;

/* A function as its author wrote it, however often it was inlined. */
struct Routine {
    char *name, *key; /* the key is the same in every job */
    SourceFile *file;
    unsigned first, last;
    unsigned size; /* in lines of code */
    bool entered;
    GArray *mentions; /* see source_map_mentions() */
};

typedef struct {
    uint64_t address;
    SourceFile *file;
    unsigned line;
} Probe;

typedef struct {
    GHashTable *files;   /* by path */
    GHashTable *by_word; /* a name without scope or arguments -> GPtrArray of Routine */
    GPtrArray *routines;
    GPtrArray *pointed; /* the Routines whose addresses stand in the modules' data, in that order */
} SourceMap;

SourceMap *source_map_new(void);
void source_map_free(SourceMap *map);

/* Adds the module's functions, and returns a GArray of its Probes by address. */
GArray *source_map_add(SourceMap *map, Module *module);
/* The file at that path, which is added if it is new. */
SourceFile *source_map_file(SourceMap *map, const char *path);
/* A borrowed GArray of Mention: the other functions that its source names, as a call or as a pointer. */
const GArray *source_map_mentions(const SourceMap *map, Routine *routine);

static inline SourceLine *source_line_at(const SourceFile *file, unsigned number)
{
    return &g_array_index(file->lines, SourceLine, number < file->lines->len ? number : 0);
}

/* The line without comments and literals; "" if there is none. */
static inline const char *source_code_at(const SourceFile *file, unsigned number)
{
    return number - 1 < file->row_count ? file->code[number - 1] : "";
}

static inline bool source_line_is_uncovered(const SourceLine *line)
{
    return line->hits < (line->has_two_parts ? line->probes : MIN(line->probes, 1));
}

/* Finds the next identifier from *at on, and moves *at past it. Returns its length, or 0 at the end. */
size_t source_next_word(const char **at, const char **word);
