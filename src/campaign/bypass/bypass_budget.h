/* How long a guard may stay bypassed without a gain. Nothing here reads a clock. */
#pragma once

#include <stdbool.h>

/* `fuzzed` is always the core seconds for which the patched binaries have been fuzzed. Begin with zeros. */
typedef struct {
    double began, last_gain, due; /* on the clock of `fuzzed` */
    unsigned fruitless_tries;     /* how many budgets in a row were spent without any gain */
} BypassBudget;

void bypass_budget_begin(BypassBudget *budget, double fuzzed);
void bypass_budget_note_gain(BypassBudget *budget, double fuzzed);
/* Whether the guard is at the start of its first try, which should not have to wait for a core. */
bool bypass_budget_is_new(const BypassBudget *budget, double fuzzed);
bool bypass_budget_is_spent(const BypassBudget *budget, double fuzzed);
/* Returns the seconds of wall time after which the guard deserves another try. */
double bypass_budget_end(BypassBudget *budget);
