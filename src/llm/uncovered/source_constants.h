/* The numbers, strings and tables that lines of source name, from their own files and the headers that those include.
 */
#pragma once

#include "llm/uncovered/source_map.h"

typedef struct {
    SourceFile *file;
    unsigned number;
} ShownLine;

/*
 * `lines` is a GArray of ShownLine, with what matters most first. Returns a definition on each line, in at most so many
 * bytes. Which branch of an #if was compiled is not known, so a name with two different definitions is left out.
 */
char *source_constants_in(SourceMap *map, const GArray *lines, size_t most_bytes);
