/* How long a guard may stay bypassed without a gain. Nothing here reads a clock. */
#pragma once

#include <stdbool.h>

/* `fuzzed` is always the core seconds for which the patched binaries have been fuzzed. Begin with zeros. */
typedef struct {
    double began, last_gain, due; /* in those seconds */
    unsigned lapses;              /* how often in a row it ended without any gain */
} Probation;

void probation_begin(Probation *probation, double fuzzed);
void probation_note_gain(Probation *probation, double fuzzed);
/* Whether it is at the start of its first try, which should not have to wait. */
bool probation_is_new(const Probation *probation, double fuzzed);
bool probation_is_over(const Probation *probation, double fuzzed);
/* Returns the seconds of wall time after which it deserves another try. */
double probation_end(Probation *probation);
