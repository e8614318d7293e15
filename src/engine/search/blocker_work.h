/* Attempts an exploration's blockers, and shares the time between that and the work on their solutions. */
#pragma once

#include "engine/search/exploration_state.h"

/* The seconds that each kind of work on blockers has taken. */
typedef struct {
    double attempts[2]; /* quick ones, and harder ones */
    double splicing, varying, words, aiming;
} Spent;

/* Returns whether the item was solved. */
bool exploration_attempt(Exploration *exploration, AgendaItem *item);
/* Does one piece of work on the blockers or their solutions. Returns false if there is none. */
bool exploration_work_on_blockers(Exploration *exploration, Spent *spent);
/* Tells the listener of each blocker that was tried in vain, the highest score first. */
void exploration_report_failures(Exploration *exploration);
