/* Inputs of another length, for branches that no change of bytes can take. */
#pragma once

#include "engine/search/candidates.h"

/* Offers the nearest length that meets the goal, reached in a few ways. Returns whether `func` stopped it. */
bool resize_for_length(const Problem *problem, CandidateFunc func, void *data);

/* A run of adjacent bytes that a goal reads, such as a word or a number. */
typedef struct {
    uint32_t start, length;
} Run;

/* A GArray of Run: the last few, in rising order. */
GArray *resize_find_runs(const GArray *offsets);
/* The input with one more byte; NULL if it cannot grow. */
GBytes *resize_with_byte(GBytes *input, size_t at, uint8_t byte);
/* The input with each run longer or shorter by that much; NULL if one cannot be. */
GBytes *resize_runs(GBytes *input, const Run *runs, unsigned count, int change, bool with_zeros);
