/* Function summaries: the result of a whole library call as one expression, so that the caller's branch is the blocker.
 */
#pragma once

#include "engine/trace/machine.h"

#define SUMMARY_MAX_COMPARED 4096 /* bytes; those past it count as concrete */
#define SUMMARY_MAX_SEARCHED 256  /* positions that a search could end at */

/* A byte of what the pointer leads to. One that cannot be read has no width. */
Value text_byte(Machine *machine, Value pointer, uint64_t index);
Value byte_is_between(Graph *g, Value byte, uint8_t first, uint8_t last);

/* string_summaries.c */
Value summarise_memcmp(Machine *machine, const Value *arguments, Value result);
Value summarise_strcmp(Machine *machine, const Value *arguments, Value result);
Value summarise_strncmp(Machine *machine, const Value *arguments, Value result);
Value summarise_strcasecmp(Machine *machine, const Value *arguments, Value result);
Value summarise_strncasecmp(Machine *machine, const Value *arguments, Value result);

Value summarise_strlen(Machine *machine, const Value *arguments, Value result);
Value summarise_strnlen(Machine *machine, const Value *arguments, Value result);
Value summarise_memchr(Machine *machine, const Value *arguments, Value result);
Value summarise_strchr(Machine *machine, const Value *arguments, Value result);
Value summarise_strstr(Machine *machine, const Value *arguments, Value result);
Value summarise_strspn(Machine *machine, const Value *arguments, Value result);
Value summarise_strcspn(Machine *machine, const Value *arguments, Value result);
Value summarise_memmem(Machine *machine, const Value *arguments, Value result);

/*
 * Gives an expression to the size of the std::string in the second argument, which a stream has just filled with a
 * word. Strings are compared by their sizes first, so a word of another size would show no blocker.
 */
void label_word_length(Machine *machine, const Value *arguments);

/* number_summaries.c */
Value summarise_strtol(Machine *machine, const Value *arguments, Value result);
Value summarise_c23_strtol(Machine *machine, const Value *arguments, Value result); /* it also reads "0b101" */
Value summarise_strtod(Machine *machine, const Value *arguments, Value result);
Value summarise_strtof(Machine *machine, const Value *arguments, Value result);

/* division_summaries.c. A quotient comes with its remainder in the next register, or the next pair. */
enum division {
    DIVISION_NONE,
    DIVISION_OF_WORDS,
    DIVISION_OF_WORDS_WITH_REMAINDER,
    DIVISION_OF_PAIRS,
    DIVISION_OF_PAIRS_WITH_REMAINDER,
};
Value summarise_division(Machine *machine, enum division kind, enum op op, const Value *arguments);
