/* What else a run does with the things that one event compares. A checksum is only compared; other fields are used. */
#pragma once

#include "engine/trace/trace.h"

/* Tests of a byte flip its low bits, of which at least one turns a digit into another. */
#define FLIPPED_BITS 3

/* Whether an event near that one compares the same value, as a switch on the hash of a keyword does. */
bool value_is_compared_nearby(const Trace *trace, unsigned index, NodeId value);

/* Whether an event near that one reads any of the bytes, as it would a size, a count or a tag. */
bool bytes_are_read_nearby(const Trace *trace, unsigned index, const GArray *offsets);

/*
 * How many of the bytes could be changed without turning any other event before `end`. The branches whose Places are in
 * `guards` do not count.
 */
unsigned bytes_count_spare(const Trace *trace, unsigned index, unsigned end, const GArray *offsets, GHashTable *guards);
