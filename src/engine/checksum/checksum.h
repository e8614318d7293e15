/* Tests by evaluation whether a branch compares a checksum. engine/expr/checksum_shape.h only looks at its form. */
#pragma once

#include "engine/trace/trace.h"

enum checksum_kind {
    CHECKSUM_STORED,  /* something computed from many bytes must equal a few others */
    CHECKSUM_RESIDUE, /* it must equal a constant */
    CHECKSUM_DERIVED, /* a few bytes must equal a constant; a checksum only if that differs between inputs */
};

typedef struct {
    enum checksum_kind kind;
    Place destination; /* when it matches */
    Value condition;   /* for going there */
    unsigned bits;     /* that it compares */
    GArray *covered, *stored;
    GBytes *expected; /* the constant of CHECKSUM_DERIVED */
} Checksum;

void checksum_free(Checksum *checksum);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Checksum, checksum_free)

/* NULL if the event looks like none. */
Checksum *checksum_at(const Trace *trace, unsigned index);

/*
 * Whether the bytes that hold it mean nothing else to the run, so that bypassing it leads only where a repaired input
 * goes. Only a trace in which it matches can tell for sure. `guards` has the Places of the known ones.
 */
bool checksum_has_spare_bytes(const Checksum *checksum, const Trace *trace, unsigned index, GHashTable *guards);

/* The destination of a branch in the user's code that needs only equations to hold; else 0. */
Place matching_destination(const Trace *trace, const Event *event);
