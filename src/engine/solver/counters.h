/* Counts what each solving method or tactic was tried on, and what it brought. */
#pragma once

#include "common/base/json_helpers.h"

typedef struct {
    int64_t tries, wins, edges;
    double seconds;
} Counter;

/* A table from a name, which must be a constant, to its Counter. */
GHashTable *counters_new(void);
/* Creates the counter if need be. */
Counter *counter_of(GHashTable *counters, const char *name);
/* Counts one try, which began at that time on the clock of seconds_now(). */
void counter_add_try(Counter *counter, bool won, double started);
/* Returns {name: {tries, wins, edges, seconds}}, and starts each count again. */
json_object *counters_take(GHashTable *counters);
