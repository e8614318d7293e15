#include "mutator/trim.h"

#include <string.h>

/* Cuts shrink from a 16th to a 1024th of the size, rounded up to a power of two. The first block always stays. */
enum { SMALLEST_CUT = 4, COARSEST_SHARE = 16, FINEST_SHARE = 1024 };

static size_t step_for(size_t size, size_t share)
{
    size_t step = SMALLEST_CUT;
    while (step * share < size)
        step *= 2;
    return step;
}

static size_t size_of_tail(const Trim *trim)
{
    size_t end = trim->position + trim->step;
    return end < trim->size ? trim->size - end : 0;
}

bool trim_begin(Trim *trim, const uint8_t *input, size_t size)
{
    if (size > sizeof trim->input)
        return false;
    memcpy(trim->input, input, size);
    trim->size = size;
    trim->position = trim->step = step_for(size, COARSEST_SHARE);
    return trim->position < size;
}

size_t trim_cut(Trim *trim)
{
    size_t tail = size_of_tail(trim);
    memcpy(trim->candidate, trim->input, trim->position);
    memcpy(trim->candidate + trim->position, trim->input + trim->size - tail, tail);
    return trim->position + tail;
}

bool trim_advance(Trim *trim, bool same_coverage)
{
    if (same_coverage) {
        size_t tail = size_of_tail(trim);
        memmove(trim->input + trim->position, trim->input + trim->size - tail, tail);
        trim->size = trim->position + tail;
    } else {
        trim->position += trim->step;
    }
    if (trim->position >= trim->size)
        trim->position = trim->step /= 2;
    return trim->step >= step_for(trim->size, FINEST_SHARE);
}
