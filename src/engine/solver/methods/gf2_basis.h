/* Gaussian elimination over GF(2), one vector at a time. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * A row is `words` 64-bit words of image, then `tag_words` that record which of the added rows it is the sum of.
 */
typedef struct {
    unsigned words, tag_words;
    GArray *rows;   /* of uint64_t */
    GArray *pivots; /* of unsigned: the bit of the image that each row clears */
} Basis;

Basis *basis_new(unsigned words, unsigned tag_words);
void basis_free(Basis *basis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Basis, basis_free)

/* Subtracts rows from this one. True if no image is left: the tag then tells what the image was made of. */
bool basis_reduce(const Basis *basis, uint64_t *row);
/* Reduces the row, and keeps it if it is independent. */
bool basis_add(Basis *basis, uint64_t *row);
