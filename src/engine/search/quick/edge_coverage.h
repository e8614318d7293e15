/* What a set of runs has covered, in the terms of afl-fuzz: edges, and for each the buckets of its hit counts. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    unsigned edges;  /* that no earlier run had */
    unsigned counts; /* edges that earlier runs had, but never about this often */
} Novelty;

/* `seen` has a byte for each byte of the map, and starts as zeros. Adds the index of each novel edge to `novel` (a
 * GArray of uint32_t), unless that is NULL. */
Novelty coverage_merge(uint8_t *seen, const uint8_t *map, size_t size, GArray *novel);

/* A weighted sum of the exact hit counts. Two runs that differ in the same way differ by the same sum. */
uint64_t coverage_sum(const uint8_t *map, size_t size);

/* Goes through the indexes of the edges that a map has. Its size is a multiple of 8. */
#define each_edge(edge, map, size)                                                                                     \
    for (size_t edge = coverage_next_edge(map, size, 0); edge < (size); edge = coverage_next_edge(map, size, edge + 1))

size_t coverage_next_edge(const uint8_t *map, size_t size, size_t from);
