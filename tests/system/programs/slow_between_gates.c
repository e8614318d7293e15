/* Behind the first gate lies work that is brief natively but takes seconds to trace, and then a second gate. */
#include <string.h>

#include "goal.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint32_t words[2];
    if (size < sizeof words)
        return 0;
    memcpy(words, data, sizeof words);
    if (words[0] != 0x51073A7E)
        return 0;
    volatile uint32_t key = 1;
    for (int i = 0; i < 4000000; i++)
        key = key * 69069 + 1;
    if (words[1] == key)
        goal("opened");
    return 0;
}
