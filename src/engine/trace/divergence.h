/* Where the run of a changed input left the path of the original. */
#pragma once

#include "engine/trace/trace.h"

typedef struct {
    unsigned index;          /* of the event in the changed run */
    unsigned original_index; /* of the same event in the original run */
    Place destination;       /* where the original run went */
    bool is_wide_equation;
} Divergence;

/*
 * Looks at the original's events before `end`. Many differences are harmless, such as a digit that became a letter,
 * so a wide equation that no longer holds comes before the first difference. If the length has changed, loops are
 * meant to differ, and the last difference counts in place of the first.
 */
bool find_divergence(const Trace *original, unsigned end, const Trace *changed, Divergence *divergence);

/* The index of the first checksum that the changed run fails, and that the original always passed; -1 if there is none.
 */
int find_broken_checksum(const Trace *original, const Trace *changed);

/* The index of the other trace's event at the same run of the same instruction; -1 if it has none. */
int find_counterpart(const Trace *trace, unsigned index, const Trace *other);

/* The offsets that the narrow conditions among these events read. */
GArray *offsets_checked_by(const Trace *trace, unsigned start, unsigned end);
/* The offsets at which two inputs differ, up to the end of the shorter. */
GArray *offsets_changed(GBytes *a, GBytes *b);
