/* Records in records, under a length, a CRC-32 and an end mark. Nothing counts until all of it has been parsed.
 * Build: cc -O2 -I.. nested_records.c ../driver.c. Input: file. */
#include <string.h>

#include "goal.h"

static int has_key, has_name, most_records, has_last;

static uint32_t crc32(const uint8_t *data, size_t size)
{
    uint32_t crc = ~0u;
    while (size--) {
        crc ^= *data++;
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (0xEDB88320 & -(crc & 1));
    }
    return ~crc;
}

static int parse(const uint8_t *at, const uint8_t *end, int depth)
{
    int records = 0;
    for (; at < end; at += 2 + at[1], records++) {
        char name[32] = "";
        if (end - at < 2 || at[1] > end - at - 2)
            return -1;
        if (at[0] == 1 && (depth == 3 || parse(at + 2, at + 2 + at[1], depth + 1) < 0))
            return -1;
        if (at[0] == 2 && depth == 2 && at[1] == 24 && memcmp(at + 18, "\x9E\x37\x79\xB9", 4) == 0)
            has_key = 1;
        if (at[0] == 3 && depth == 2 && at[1] < sizeof name && !strcmp(memcpy(name, at + 2, at[1]), "administrator"))
            has_name = 1;
        if (at[0] == 4 && depth == 0 && at[1] == 2 && at[2] == 'o' && at[3] == 'k')
            has_last = 1;
    }
    if (depth == 2 && records > most_records)
        most_records = records;
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint32_t stored;
    if (size < 9 || memcmp(data, "NR", 2) != 0)
        return 0;
    size_t length = data[2] << 8 | data[3];
    if (length + 9 != size || data[length + 8] != 3)
        return 0;
    memcpy(&stored, data + 4 + length, 4);
    if (stored != crc32(data, 4 + length) || parse(data + 4, data + 4 + length, 0) < 0 || !has_last)
        return 0;
    if (has_key)
        goal("longer");
    if (has_name)
        goal("word");
    if (most_records > 3)
        goal("more");
    return 0;
}
