/* A hash preimage, which no solver finds but a reader of this file knows, behind a checksum. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { PHRASE_BYTES = 11 };

static uint64_t scramble(const uint8_t *bytes)
{
    uint64_t state = 0x243f6a8885a308d3;
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < PHRASE_BYTES; i++) {
            state = (state ^ bytes[i]) * 0x9e3779b97f4a7c15;
            state ^= state >> 29;
        }
    }
    return state;
}

int main(int argc, char **argv)
{
    uint8_t record[2 + PHRASE_BYTES + 1 + 4];
    FILE *file = argc > 1 ? fopen(argv[1], "rb") : stdin;
    if (!file || fread(record, 1, sizeof record, file) != sizeof record || memcmp(record, "PW", 2) != 0)
        return 0;
    if (record[2] < 'a')
        return 0;
    uint8_t sum = 0;
    for (int i = 0; i < PHRASE_BYTES; i++)
        sum += record[2 + i];
    if (sum != record[2 + PHRASE_BYTES])
        return 0;
    if (scramble(record + 2) != 0x17969581a7c5fdd7) /* of "open sesame" */
        return 0;
    puts("GOAL opened");
    if (memcmp(record + 3 + PHRASE_BYTES, "next", 4) == 0)
        puts("GOAL behind");
    return 0;
}
