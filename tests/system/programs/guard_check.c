/* The checks of guard_parser.c, chosen with -D. Each returns the length of the body, which begins the input, or 0. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

size_t checked_body(const uint8_t *data, size_t size);

#ifndef START
#define START 0x1234567u
#endif

static inline uint32_t read32(const uint8_t *bytes)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

__attribute__((unused)) static uint32_t crc(const uint8_t *bytes, size_t size)
{
    uint32_t sum = START;
    for (size_t i = 0; i < size; i++) {
        sum ^= bytes[i];
        for (int bit = 0; bit < 8; bit++)
            sum = sum >> 1 ^ (0xA833982Bu & -(sum & 1));
    }
    return sum;
}

__attribute__((unused)) static uint32_t mix(const uint8_t *bytes, size_t size, uint32_t sum)
{
    for (size_t i = 0; i < size; i++)
        sum = (sum << 7 | sum >> 25) * 0x2C1B3C6Du + bytes[i];
    return sum;
}

size_t checked_body(const uint8_t *data, size_t size)
{
    if (size < 24)
        return 0;
#if defined RESIDUE
    return crc(data, size) == 0x5EED5EED ? size - 4 : 0;
#elif defined DIGEST
    uint32_t digest[4];
    for (uint32_t i = 0; i < 4; i++)
        digest[i] = mix(data, size - sizeof digest, START * (i + 1));
    static volatile size_t length = sizeof digest;
    return memcmp(digest, data + size - sizeof digest, length) == 0 ? size - sizeof digest : 0;
#elif defined HEX
    char text[9];
    snprintf(text, sizeof text, "%.8s", (const char *)data + size - 8);
    char *end;
    unsigned long stored = strtoul(text, &end, 16);
    if (end != text + 8)
        return 0;
    return (uint32_t)stored == mix(data, size - 8, START) ? size - 8 : 0;
#elif defined NESTED
    /* Records of twelve bytes and a sum, then a CRC of all. */
    if (crc(data, size - 4) != read32(data + size - 4))
        return 0;
    for (size_t at = 0; at + 16 <= size - 4; at += 16) {
        if (mix(data + at, 12, START) != read32(data + at + 12))
            return 0;
    }
    return 12;
#elif defined DERIVED
    /* As in a decompressor, the data depends on the input through branches alone. */
    uint8_t decoded[8];
    for (size_t i = 0; i < sizeof decoded; i++) {
        volatile uint8_t count = 0;
        while (count < data[i])
            count++;
        decoded[i] = count;
    }
    return crc(decoded, sizeof decoded) == read32(data + size - 4) ? size - 4 : 0;
#elif defined KEYWORDS
    switch (mix(data, 10, START)) {
    case 0x11111111:
        return 1;
    case 0x22222222:
        return (size_t)puts("two");
    case 0x33333333:
        return (size_t)putchar('3');
    default:
        return 0;
    }
#elif defined LOOKALIKES
    if (read32(data) == 0x01020304)
        puts("magic");
    if (read32(data + 4) == read32(data + 8))
        puts("copy");
    if (read32(data + 12) == size)
        puts("length");
    if (read32(data + 16) * 0x9E3779B1u == 0x12345678)
        puts("equation");
    return strnlen((const char *)data, size) == 9 ? size : 0;
#else
    return mix(data, size - 4, START) == read32(data + size - 4) ? size - 4 : 0;
#endif
}
