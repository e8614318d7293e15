/* The macros, enumerators and tables that a piece of source uses, from its own file and the headers that it includes.
 */
#pragma once

#include "llm/uncovered/source_map.h"

/* `code` is that piece, with what matters most first. Returns their definitions, in at most so many bytes. */
char *source_constants_in(SourceMap *map, SourceFile *file, const char *code, size_t most_bytes);
