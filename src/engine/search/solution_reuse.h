/* Makes new inputs from an exploration's solutions, by splicing and varying them. */
#pragma once

#include "engine/search/exploration_state.h"

/* A solution that is yet to be varied. It borrows the input and the blocker. */
typedef struct Solved Solved;

Solved *solved_new(GBytes *input, const SurveyedBlocker *blocker);
void solved_free(gpointer data);

/* Each does one piece of work, and returns false if there is none. */
bool exploration_splice_next(Exploration *exploration);
bool exploration_vary_next(Exploration *exploration);
