/* Inserts and removes bytes, and keeps the input's lengths, counts and offsets right. */
#pragma once

#include "engine/search/loop/length_fields.h"

/* Make one as `{trace}`. */
typedef struct {
    const Trace *trace;
    GArray *fields; /* found when they are first needed */
} Layout;

void layout_clear(Layout *layout);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Layout, layout_clear)

/* A GArray of LengthField, the shortest spans first. Borrowed. */
const GArray *layout_fields(Layout *layout);

/* The trace's input with `count` bytes at that offset replaced by others; NULL if that is too large. */
GBytes *layout_replace(Layout *layout, size_t at, size_t count, const void *others, size_t other_count);

/*
 * Takes the trace's input with other values in some length fields, and gives what they measure those sizes. New bytes
 * repeat the last item. NULL if nothing has to move, or if it cannot.
 */
GBytes *layout_follow(Layout *layout, GBytes *changed);

/* Whether the one field lies in what the other measures. */
bool length_field_holds(const LengthField *outer, const LengthField *inner);
/* The input with the records that the field measures there twice; NULL if it measures none. */
GBytes *layout_repeat_records(Layout *layout, const LengthField *field);
