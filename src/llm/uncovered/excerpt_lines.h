/* Chooses lines of source that can be read without the rest of their file. */
#pragma once

#include "llm/uncovered/source_map.h"

/* The last line of the statement that has this line, but none after `limit`. */
unsigned excerpt_statement_end(const SourceFile *file, unsigned number, unsigned limit);

/*
 * Marks the whole statements from `first` to `last`, and the heads of the blocks and the `case` labels that lead to
 * them. `wanted` is indexed by line, up to the routine's last. Returns how many lines were not marked before.
 */
unsigned excerpt_mark(bool *wanted, const Routine *routine, unsigned first, unsigned last);

/*
 * Finds the next row after line *last of a table, outside any function, that holds the function of that name, also
 * through a macro that pastes the name together. A name alone tells nothing, and is passed over. Sets *first and *last
 * to its lines.
 */
bool excerpt_next_table_row(const SourceFile *file, const char *name, unsigned *first, unsigned *last);
