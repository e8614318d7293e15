/* Opens when a table-driven CRC of the whole input has one value. */
#include "goal.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static uint32_t table[256];
    for (uint32_t i = 0; i < 256; i++) {
        table[i] = i;
        for (int bit = 0; bit < 8; bit++)
            table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0x82F63B78 : 0);
    }
    uint32_t sum = 1;
    for (size_t i = 0; i < size; i++)
        sum = table[(sum ^ data[i]) & 0xFF] ^ sum >> 8;
    if (sum == 0x0DDBA11E)
        goal("opened");
    return 0;
}
