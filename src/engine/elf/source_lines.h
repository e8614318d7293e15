/* Names and source lines for addresses, from the module's own symbols and debug information. */
#pragma once

#include "engine/elf/elf_module.h"

/* These two pass over code that was inlined from system headers, and name the user's call of it. */

/* The short name of the innermost function, inlined or not; NULL if unknown. */
char *source_function(Module *module, uint64_t address);
/* "FILE:LINE"; NULL if unknown. */
char *source_line(Module *module, uint64_t address);

/* The module's DWARF data, borrowed; NULL if it has none. */
Dwarf *source_debug_information(Module *module);
/* Whether a path, or a "FILE:LINE", belongs to the system or the compiler. False for NULL. */
bool source_is_system(const char *path);
/* Whether the unit is part of a fuzzer's or a sanitizer's runtime. */
bool source_unit_is_foreign(Dwarf_Die *unit);
/* A file that a unit names, made absolute if the unit says where it was compiled. */
char *source_path(Dwarf_Die *unit, const char *file);

/* Either text may be NULL; `line` is "FILE:LINE". */
typedef void (*SourceCallFunc)(const char *function, const char *line, void *data);
/* Calls `func` for each function that was inlined at the address, the innermost first, and last for the real one. */
void source_calls_at(Module *module, uint64_t address, SourceCallFunc func, void *data);
