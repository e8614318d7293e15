/* Puts the words that a trace shows the program to know into the fields that it compared with them. */
#pragma once

#include "engine/search/loop/branch_negation.h"
#include "engine/search/loop/input_layout.h"

#define WORD_METHOD "whole word"
#define WORD_TRIALS_TACTIC "known words"

/* Offers the input with the text in the word's field, in each way that may suit. Returns whether `func` stopped it. */
bool offer_word(Layout *layout, const ComparedWord *word, const char *text, CandidateFunc func, void *data);

/* How far the trials on one trace have come. */
typedef struct {
    unsigned word, text;
} WordCursor;

/* Makes the table that counts how many traces have shown each word, which the functions below take. */
GHashTable *word_showings_new(void);
bool shows_new_words(GHashTable *showings, const Trace *trace);

/*
 * Moves to the next text that is worth a trial, and returns it and its word; NULL at the end. A word that was shown
 * before may matter in another state of the program, so with `repeats` it is tried again, ever more rarely.
 */
const char *next_word_trial(GHashTable *showings, const Trace *trace, bool repeats, WordCursor *cursor,
                            const ComparedWord **word);
