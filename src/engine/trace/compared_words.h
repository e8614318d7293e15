/* Notes in the trace which words the program would have known in a field of the input, and where fields lie. */
#pragma once

#include "engine/trace/machine.h"

/* The input offset that a character was copied or computed from; -1 if there is none. */
int64_t source_offset(const Graph *graph, Value character);

/*
 * The field of the input that the text at the address comes from. The text has characters of `unit` bytes, and ends at
 * a NUL or after `limit` of them. False if it does not come from the input.
 */
bool find_field(Machine *machine, uint64_t address, unsigned unit, uint64_t limit, ComparedWord *word);

/* Takes the text, which lies at `keyword`. Where that is an entry of a table, the other entries are noted too. */
void note_compared_word(Machine *machine, ComparedWord field, char *text, Value keyword);
/* Adds a reference to the GPtrArray of strings. */
void note_possible_words(Machine *machine, ComparedWord field, GPtrArray *texts);

/* The last event found that a character of the input differs from the letter at that address. */
void note_compared_letter(Machine *machine, Value character, uint64_t letter);
/* For a load whose address depends on the input: if a word chose it, the table may be one of keywords. */
void note_word_look_up(Machine *machine, Value address);

/* Notes that the bytes of the input at the pointer lie there by its value, and end by that of the size. */
void note_extent(Machine *machine, Value pointer, Value size);
/* Notes that the program takes the value for this position in the input, or for a distance to it. */
void note_position(Machine *machine, Value value, uint64_t position);
