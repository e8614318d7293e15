/*
 * The two things that the hooks need from afl-fuzz's own state. Its layout differs between releases and builds, so
 * each field is recognised by its value.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct FuzzerState FuzzerState;

/* `afl` is what afl_custom_init() is given. NULL if memory is short. */
FuzzerState *state_open(void *afl);
void state_close(FuzzerState *state);

/* The name that the status screen would show, such as "havoc" or "trim 4/4"; NULL if it was not found. */
const char *state_stage(const FuzzerState *state);

/*
 * From 4.06c on, when post_process returns another buffer, afl-fuzz copies that into its scratch buffer and exchanges
 * it with its main one. Stages other than havoc hold on to either, and would go on to use one that is overwritten or
 * freed. So a solution runs with two spare buffers in their place.
 *
 * The two are found by that exchange. Before the first solution, this returns a copy of the input to be run in its
 * place; after that, NULL. Call it only where a solution could run, since calibration undoes the exchange.
 */
void *state_probe(FuzzerState *state, const void *input, size_t size);
void state_before_solution(FuzzerState *state);
void state_after_run(FuzzerState *state);
