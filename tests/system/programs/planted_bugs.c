/*
 * Ten bugs of ten kinds. An input is 'P' and steps, or 'C', a length of two bytes, steps, and the CRC-32 of all that.
 * A step is a letter and an operand. The bugs of the letters a to e are in the open, and those of f to j lie behind the
 * checksum. Those of a, b, f and h show only under ASan. With -DFIXED, that of c is mended.
 */
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_OPEN_STEPS 4
#define OWN_FRAME __attribute__((noinline))

static volatile int sink;
static int *volatile nowhere;
static char table[64];

OWN_FRAME static void put(volatile char *buffer, unsigned index)
{
    buffer[index] = 1;
}

OWN_FRAME static void overrun(unsigned operand)
{
    char *buffer = malloc(20);
    if (operand & 32)
        put(buffer, operand & 21);
    else
        put(buffer, operand & 22);
    free(buffer);
}

OWN_FRAME static void release(char *buffer, unsigned times)
{
    for (volatile unsigned i = 0; i < times; i++)
        free(buffer);
}

OWN_FRAME static int descend(unsigned depth)
{
    sink = depth == 0 ? 0 : descend(depth > 200 ? depth : depth - 1);
    return sink + 1;
}

OWN_FRAME static void spin(unsigned operand)
{
    while (operand == 'h')
        sink++;
}

OWN_FRAME static void open_step(uint8_t letter, unsigned operand)
{
    if (letter == 'a')
        overrun(operand);
    if (letter == 'b' && operand > 200) {
        char *buffer = calloc(1, 8);
        release(buffer, 1);
        sink = *(volatile char *)buffer;
    }
#ifndef FIXED
    if (letter == 'c' && operand > 200)
        sink = *nowhere;
#endif
    if (letter == 'd')
        sink = 1000 / (int)(operand & 15);
    if (letter == 'e')
        spin(operand);
}

OWN_FRAME static void checked_step(uint8_t letter, unsigned operand)
{
    volatile char local[16] = {0};
    if (letter == 'f')
        local[operand & 19] = 1;
    if (letter == 'g')
        release(malloc(8), operand > 200 ? 2 : 1);
    if (letter == 'h')
        sink = ((volatile char *)table)[operand & 67];
    if (letter == 'i')
        assert(operand <= 200);
    if (letter == 'j')
        descend(operand);
}

static uint32_t crc32(const uint8_t *bytes, size_t size)
{
    uint32_t crc = ~0u;
    for (size_t i = 0; i < size; i++) {
        crc ^= bytes[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (0xEDB88320 & -(crc & 1));
    }
    return ~crc;
}

OWN_FRAME static int run(const char *path)
{
    static uint8_t data[4096];
    FILE *file = path ? fopen(path, "rb") : stdin;
    if (!file)
        return 2;
    size_t size = fread(data, 1, sizeof data, file), end = 3 + (data[1] | data[2] << 8);
    fclose(file);
    for (size_t i = 1; data[0] == 'P' && i + 1 < size && i < 2 * MOST_OPEN_STEPS; i += 2)
        open_step(data[i], data[i + 1]);
    if (data[0] != 'C' || end + sizeof(uint32_t) > size)
        return 0;
    uint32_t stored;
    memcpy(&stored, data + end, sizeof stored);
    if (crc32(data, end) != stored)
        return 1;
    for (size_t i = 3; i + 1 < end; i += 2)
        checked_step(data[i], data[i + 1]);
    return 0;
}

int main(int argc, char **argv)
{
    int status = 0;
#ifdef PERSISTENT
    while (__AFL_LOOP(10000))
#endif
        status = run(argc > 1 ? argv[1] : NULL);
    return status;
}
