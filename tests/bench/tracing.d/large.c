/* Parses records of tag, length and data, then compares a table-driven CRC-32 of them all with the last four bytes. */
#include <string.h>

#include "goal.h"

static uint32_t crc32(const uint8_t *data, size_t size)
{
    static uint32_t table[256];
    for (uint32_t i = 0; i < 256; i++) {
        table[i] = i;
        for (int bit = 0; bit < 8; bit++)
            table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xEDB88320 : 0);
    }
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < size; i++)
        crc = crc >> 8 ^ table[(crc ^ data[i]) & 0xFF];
    return ~crc;
}

static size_t count_letters(const uint8_t *data, size_t size)
{
    size_t letters = 0;
    for (size_t at = 0; at + 2 <= size && at + 2 + data[at + 1] <= size; at += 2u + data[at + 1]) {
        for (size_t i = 0; data[at] & 1 && i < data[at + 1]; i++)
            letters += data[at + 2 + i] >= 'a' && data[at + 2 + i] <= 'z';
    }
    return letters;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint32_t stored;
    if (size < sizeof stored)
        return 0;
    size -= sizeof stored;
    memcpy(&stored, data + size, sizeof stored);
    if (count_letters(data, size) > 0 && crc32(data, size) == stored)
        goal("opened");
    return 0;
}
