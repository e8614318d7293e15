/* Reads its input, then sorts, formats and hashes data that does not depend on it. */
#include <string.h>

#include "goal.h"

enum { ROUNDS = 12, COUNT = 4096 };

static int compare(const void *a, const void *b)
{
    uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
    return (x > y) - (x < y);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint32_t state = 1, hash = 0;
    for (int round = 0; round < ROUNDS; round++) {
        uint32_t *numbers = malloc(COUNT * sizeof *numbers);
        for (size_t i = 0; i < COUNT; i++)
            numbers[i] = state = state * 1664525 + 1013904223;
        qsort(numbers, COUNT, sizeof *numbers, compare);
        for (size_t i = 0; i < COUNT; i++) {
            char text[16];
            snprintf(text, sizeof text, "%u", numbers[i]);
            for (size_t at = 0, length = strlen(text); at < length; at++)
                hash = hash * 31 + (uint8_t)text[at];
        }
        free(numbers);
    }
    if (size > 0 && data[0] == (uint8_t)hash)
        goal("matched");
    return 0;
}
