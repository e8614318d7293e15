/* Inputs of another length, for branches that no change of bytes can take. */
#pragma once

#include "engine/solver/budget.h"
#include "engine/solver/problem.h"

/* The length nearest to the present one that meets the goal; 0 if there is none. */
size_t resize_find_length(const Problem *problem, Budget budget);
/* The input with that length, changed at the offset `at`. New bytes are zero, or repeat those before them. */
GBytes *resize_at(GBytes *input, size_t length, size_t at, bool repeating);

/* A run of adjacent bytes that a goal reads, such as a word or a number. */
typedef struct {
    uint32_t start, length;
} Run;

/* A GArray of Run: the last few runs among the offsets, in rising order. */
GArray *resize_find_runs(const GArray *offsets);
/* The input with `count` bytes at that offset replaced by others; NULL if that is too large. */
GBytes *resize_replacing(GBytes *input, size_t at, size_t count, const void *others, size_t other_count);
/* What a run gains at its start. Leading zeros keep a number's value, so they suit one; else its first byte does. */
enum filler { FILL_TO_SUIT, FILL_BY_REPEATING, FILL_WITH_ZEROS, FILLERS };
/* The input with each run longer or shorter by that much; NULL if one cannot be. */
GBytes *resize_runs(GBytes *input, const Run *runs, unsigned count, int change, enum filler filler);
