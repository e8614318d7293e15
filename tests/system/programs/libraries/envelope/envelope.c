#include "envelope.h"

static int read_letter(const uint8_t *letter, size_t size)
{
    int score = 0;
    for (size_t i = 0; i < size; i++)
        score += letter[i] > 127 ? 2 : 1;
    return score;
}

/* The seal is part of its own sum, so no comparison ever shows the fuzzer the right one. */
int envelope_open(const uint8_t *data, size_t size)
{
    if (size < 8 || size > 64)
        return -1;
    uint32_t sum = 0xFFFFFFFF;
    for (size_t i = 0; i < size; i++) {
        sum ^= data[i];
        for (int bit = 0; bit < 8; bit++)
            sum = sum >> 1 ^ (0xEDB88320 & -(sum & 1));
    }
    if (sum != 0x5EA1ED00)
        return -2;
    return read_letter(data + 4, size - 4);
}
