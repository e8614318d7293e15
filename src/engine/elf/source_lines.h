/* Names and source lines for addresses, from the module's own symbols and debug information. */
#pragma once

#include "engine/elf/elf_module.h"

/* The innermost function, inlined or not, demangled; NULL if unknown. */
char *source_function(Module *module, uint64_t address);
/* "FILE:LINE"; NULL if unknown. */
char *source_line(Module *module, uint64_t address);

/* The module's DWARF data, borrowed; NULL if it has none. */
Dwarf *source_debug_information(Module *module);
/* Demangles a C++ symbol, and copies any other name. */
char *source_demangle(const char *symbol);
/* A file that a unit names, made absolute if the unit says where it was compiled. */
char *source_path(Dwarf_Die *unit, const char *file);

/* Either text may be NULL; `line` is "FILE:LINE". */
typedef void (*SourceCallFunc)(const char *function, const char *line, void *data);
/* Calls `func` for each function that was inlined at the address, the innermost first, and last for the real one. */
void source_calls_at(Module *module, uint64_t address, SourceCallFunc func, void *data);
