/*
 * Finds the lengths, counts and offsets of an input in its trace. Each is known by a value that the program computed
 * from it, and that says where something lies: the address of a later byte, a size, a bound or the end of a loop.
 */
#pragma once

#include "engine/trace/trace.h"

#define LENGTH_FIELD_BYTES 8

typedef struct {
    unsigned count;
    uint32_t offsets[LENGTH_FIELD_BYTES]; /* the least significant first */
    int64_t weights[LENGTH_FIELD_BYTES];  /* by how many bytes one more in each moves the end */
    bool is_text;

    /* The end moves by `(plus - minus) * stride / step`. */
    Value plus, minus;
    int64_t stride, step;

    uint32_t start, end; /* of what it measures; an offset measures all from its base to its target */
    uint32_t size;       /* its value, in bytes; the start may have been moved over a header or trailer */
    bool counts_records; /* so it stays the same when one of them grows */
} LengthField;

/* A GArray of LengthField. */
GArray *find_length_fields(const Trace *trace);

/* How far the field's end lies from where it did in the trace, if the input has these bytes. */
int64_t length_field_shift(const Trace *trace, const LengthField *field, const uint8_t *bytes);
/* The field that has the byte at this offset; NULL if none has. */
LengthField *length_field_at(const GArray *fields, uint32_t offset);

static inline bool length_field_is_offset(const LengthField *field)
{
    return field->start <= field->offsets[0];
}
