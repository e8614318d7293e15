#include "engine/search/quick/edge_coverage.h"

#include <string.h>

size_t coverage_next_edge(const uint8_t *map, size_t size, size_t from)
{
    for (uint64_t word; from < size; from++) {
        for (; from % sizeof word == 0 && from < size; from += sizeof word) {
            memcpy(&word, map + from, sizeof word);
            if (word)
                break;
        }
        if (from < size && map[from])
            return from;
    }
    return size;
}

/* One bit for each of 1, 2, 3, 4-7, 8-15, 16-31, 32-127 and more. */
static uint8_t bucket_of(uint8_t count)
{
    return count < 4 ? 1u << (count - 1) : count < 32 ? 1u << g_bit_storage(count) : count < 128 ? 64 : 128;
}

Novelty coverage_merge(uint8_t *seen, const uint8_t *map, size_t size, GArray *novel)
{
    Novelty novelty = {0};
    each_edge (edge, map, size) {
        uint8_t bucket = bucket_of(map[edge]);
        if (seen[edge] & bucket)
            continue;
        *(seen[edge] ? &novelty.counts : &novelty.edges) += 1;
        seen[edge] |= bucket;
        if (novel)
            g_array_append_vals(novel, &(uint32_t){(uint32_t)edge}, 1);
    }
    return novelty;
}

uint64_t coverage_sum(const uint8_t *map, size_t size)
{
    uint64_t sum = 0;
    each_edge (edge, map, size) {
        uint64_t weight = (edge + 1) * UINT64_C(0x9E3779B97F4A7C15);
        sum += map[edge] * (weight ^ weight >> 29) * UINT64_C(0xBF58476D1CE4E5B9);
    }
    return sum;
}
