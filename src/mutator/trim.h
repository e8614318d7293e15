/*
 * Trimming can take two thousand executions, and afl-fuzz queues nothing meanwhile. This tries the same cuts in the
 * same order, so that the module can end it early.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "mutator/protocol.h"

typedef struct {
    size_t size;
    size_t position, step; /* of the next cut */
    uint8_t input[MUTATOR_MAX_INPUT_BYTES], candidate[MUTATOR_MAX_INPUT_BYTES];
} Trim;

/* This and trim_advance() tell whether there is a cut to try. */
bool trim_begin(Trim *trim, const uint8_t *input, size_t size);
/* Fills `candidate`, and returns its size. */
size_t trim_cut(Trim *trim);
bool trim_advance(Trim *trim, bool same_coverage);
