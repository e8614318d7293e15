/* Joins two solutions, for gates that need the state that another gate sets. */
#pragma once

#include <glib.h>

typedef struct {
    GBytes *input;
    GBytes *parent; /* what it was solved from; NULL for a given input */
} SpliceInput;

/* A GPtrArray of GBytes: the first followed by the second, and the first with the second's changes. */
GPtrArray *splice_pieces(const SpliceInput *first, const SpliceInput *second);
