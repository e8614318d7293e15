/* The integer points that meet a system of linear congruences, and a search for those within a box. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define LATTICE_MAX_DIMENSIONS 24

/* low <= x <= high */
typedef struct {
    __int128 low, high;
} Extent;

typedef struct Lattice Lattice;

/* It starts with every point. Each operation subtracts what it costs from *work, and fails once none is left. */
Lattice *lattice_new(const Extent *box, unsigned dimensions, int64_t *work);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lattice, g_free)

/* Keeps the points for which offset + factors . x is a multiple of the modulus, which is at most 2^64. False if that
 * leaves none, or fails. */
bool lattice_restrict(Lattice *lattice, const __int128 *factors, __int128 offset, __int128 modulus);

/* Offers the points in the box, from its middle outwards, until the function returns true. Returns whether it did. */
bool lattice_search(Lattice *lattice, bool (*func)(const __int128 *point, void *data), void *data);
