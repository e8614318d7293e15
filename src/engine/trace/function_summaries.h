/* Function summaries: the result of a whole library call as one expression, so that the caller's branch is the blocker.
 */
#pragma once

#include "engine/trace/machine.h"

#define SUMMARY_MAX_COMPARED 4096 /* bytes; those past it count as concrete */
#define SUMMARY_MAX_SEARCHED 256  /* positions that a search could end at */

/* A byte of what the pointer leads to. One that cannot be read has no width. */
Value text_byte(Machine *machine, Value pointer, uint64_t index);
Value byte_is_between(Graph *g, Value byte, uint8_t first, uint8_t last);

/* How a function compares two texts. An argument is named by its index plus one, and 0 is none. */
typedef struct {
    uint8_t unit;     /* bytes in a character; 0 if the function is no comparison */
    uint8_t second;   /* the index of the second text; the first is the first argument */
    uint8_t sizes[2]; /* the arguments that give the exact size of each text */
    uint8_t limit;    /* the argument that bounds both */
    uint8_t prefix;   /* 1 or 2: the other text need only start with this one */
    bool ends_at_nul, ignores_case;
    enum { GIVES_ORDER, GIVES_DIFFERENCE, GIVES_EQUALITY } result; /* the first two are 0 for equal texts */
} Comparison;

/* string_summaries.c */
Value summarise_comparison(Machine *machine, const Comparison *how, const Value *arguments, Value result);
/* A condition that fails whatever its bytes are, but that stays a blocker, since a field of another size may pass. */
Value unless_resized(Graph *g, Value condition);

Value summarise_strlen(Machine *machine, const Value *arguments, Value result);
Value summarise_strnlen(Machine *machine, const Value *arguments, Value result);
Value summarise_memchr(Machine *machine, const Value *arguments, Value result);
Value summarise_strchr(Machine *machine, const Value *arguments, Value result);
Value summarise_strstr(Machine *machine, const Value *arguments, Value result);
Value summarise_strcasestr(Machine *machine, const Value *arguments, Value result);
Value summarise_strspn(Machine *machine, const Value *arguments, Value result);
Value summarise_strcspn(Machine *machine, const Value *arguments, Value result);
Value summarise_memmem(Machine *machine, const Value *arguments, Value result);

/*
 * Gives an expression to the size of the std::string in the second argument, which a stream has just filled with a
 * word. Strings are compared by their sizes first, so a word of another size would show no blocker.
 */
void label_word_length(Machine *machine, const HookedCall *call);

/* pattern_summaries.c */
Value summarise_regexec(Machine *machine, const Value *arguments, Value result);
Value summarise_pcre2_match(Machine *machine, const Value *arguments, Value result);
Value summarise_fnmatch(Machine *machine, const Value *arguments, Value result);
void label_sscanf(Machine *machine, const HookedCall *call);
void label_fscanf(Machine *machine, const HookedCall *call);
void label_scanf(Machine *machine, const HookedCall *call);
void note_getopt(Machine *machine, const Value *arguments);
void note_getopt_long(Machine *machine, const Value *arguments);
void note_getsubopt(Machine *machine, const Value *arguments);

/* number_summaries.c */
Value summarise_strtol(Machine *machine, const Value *arguments, Value result);
Value summarise_c23_strtol(Machine *machine, const Value *arguments, Value result); /* it also reads "0b101" */
Value summarise_strtod(Machine *machine, const Value *arguments, Value result);
Value summarise_strtof(Machine *machine, const Value *arguments, Value result);

/* math_summaries.c. The first takes two floats and two pointers at a function's entry; the second follows its return.
 */
void math_arguments(Machine *machine, Value arguments[4]);
void label_math_result(Machine *machine, const Hook *hook, const Value *arguments);

/* division_summaries.c. A quotient comes with its remainder in the next register, or the next pair. */
enum division {
    DIVISION_NONE,
    DIVISION_OF_WORDS,
    DIVISION_OF_WORDS_WITH_REMAINDER,
    DIVISION_OF_PAIRS,
    DIVISION_OF_PAIRS_WITH_REMAINDER,
};
Value summarise_division(Machine *machine, enum division kind, enum op op, const Value *arguments);
