/* Counts through every combination of some of a query's free bytes. */
#pragma once

#include "engine/solver/query.h"

/* The bytes from `first` up to, but not including, `end`. */
typedef struct {
    unsigned first, end;
} Span;

double odometer_combinations(const Query *query, Span span);
/* Sets the bytes to their combination of that number, and returns what is left of it. 0 is the present input. */
uint64_t odometer_set(Query *query, Span span, uint64_t number);
