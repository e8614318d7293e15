/* Numbers in memory, in either byte order. Every host is little-endian. */
#pragma once

#include <string.h>

#include "engine/expr/expr_op.h"

static inline uint64_t swap_bytes(uint64_t bits, unsigned size)
{
    return __builtin_bswap64(bits) >> (64 - 8 * size);
}

static inline uint64_t bytes_get(const void *bytes, unsigned size, bool big_endian)
{
    uint64_t bits = 0;
    memcpy(&bits, bytes, size);
    return big_endian ? swap_bytes(bits, size) : bits;
}

static inline void bytes_set(void *bytes, unsigned size, bool big_endian, uint64_t bits)
{
    bits = big_endian ? swap_bytes(bits, size) : bits;
    memcpy(bytes, &bits, size);
}

/* A word of an architecture's state, which holds one integer register. */
static inline uint64_t state_get(const uint8_t *state, unsigned offset)
{
    return bytes_get(state + offset, 8, false);
}

static inline void state_set(uint8_t *state, unsigned offset, uint64_t bits)
{
    bytes_set(state + offset, 8, false, bits);
}

/* Between `count` numbers of `size` bytes and as many words of a state. */
static inline void words_to_state(const uint8_t *raw, unsigned size, bool big_endian, uint8_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        state_set(words + 8 * i, 0, bytes_get(raw + size * i, size, big_endian));
}

static inline void words_from_state(uint8_t *raw, unsigned size, bool big_endian, const uint8_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        bytes_set(raw + size * i, size, big_endian, state_get(words + 8 * i, 0));
}

static inline uint32_t bit_field(uint64_t word, unsigned lowest, unsigned width)
{
    return (uint32_t)(word >> lowest & width_mask(width));
}
