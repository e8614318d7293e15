/* The disassembly of a module without debug information, laid out so that it can stand for its source. */
#pragma once

#include "engine/elf/source_functions.h"

typedef struct {
    uint64_t address;
    unsigned line;
} BlockStart;

/*
 * Appends "NAME {", a line for each instruction, and "}". `line` is the number of the first of those. Adds where each
 * basic block begins to `blocks`, and returns the number of the line after the last.
 */
unsigned module_listing_append(GString *text, const Module *module, const SourceFunction *function, unsigned line,
                               GArray *blocks);
