/* An equation in one case of a switch that compilers turn into a jump table. */
#include <string.h>

#include "goal.h"

static volatile uint32_t state;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint32_t words[2];
    if (size < sizeof words)
        return 0;
    memcpy(words, data, sizeof words);
    switch (words[0] * 3 - 0x6B8B4567) {
    case 0:
        state += 3;
        break;
    case 1:
        state *= 7;
        break;
    case 2:
        state ^= 11;
        break;
    case 3:
        state >>= 2;
        break;
    case 4:
        if (words[1] * 40503 + 17 == 0x600DF00D)
            goal("opened");
        break;
    case 5:
        state |= 64;
        break;
    case 6:
        state &= 5;
        break;
    }
    return 0;
}
