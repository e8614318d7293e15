/* Ordinary code, chosen with -D, that compares something computed from several bytes but has no checksum to bypass. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static uint8_t data[64];

__attribute__((noinline)) static void accept(void)
{
    for (int i = 0; i < 3; i++) {
        puts("one");
        printf("%d\n", i);
        fputs("two", stdout);
        putchar('3');
    }
}

__attribute__((unused)) static uint32_t hash(const uint8_t *bytes, size_t size)
{
    uint32_t sum = 5381;
    for (size_t i = 0; i < size; i++)
        sum = sum * 0x01000193 + bytes[i];
    return sum;
}

#if defined ROW
/* The runs of a row must add up to its width, which also sizes the row. */
static void run(void)
{
    unsigned width = data[0] | data[1] << 8, total = 0;
    for (unsigned i = 2; i < 26; i++)
        total = total + (data[i] >> 1) + (data[i] & 1);
    if (total != width)
        return;
    accept();
    for (volatile unsigned left = width; left > 0; left -= left > 255 ? 256 : left > 15 ? 16 : 1)
        putchar('.');
}
#elif defined TABLE
/* A name is looked up among earlier ones: first by its hash, then by its text. */
static void run(void)
{
    static volatile size_t length = 8;
    if (hash(data + 8, 8) - hash(data, 8) != 0)
        return;
    if (memcmp(data + 8, data, length) == 0)
        accept();
}
#elif defined FILTER
/* An interpreter compares a byte with one of two constants, which earlier bytes chose. */
static void run(void)
{
    static const uint8_t operands[2] = {6, 17};
    if (operands[hash(data, 8) & 1] == data[9])
        accept();
}
#elif defined MASK
/* A network's address must have no bits outside its mask. */
static void run(void)
{
    uint32_t address = 0, mask = ~(0xFFFFFFFF >> (data[20] - '0') * 2 % 32);
    for (unsigned i = 0; i < 8; i++)
        address = address * 13 + (data[i] & 15) * 3;
    if ((address & ~mask) == 0)
        accept();
}
#elif defined IGNORED
/* A real checksum, whose mismatch is only counted. */
static void run(void)
{
    static volatile unsigned matches;
    uint32_t stored;
    memcpy(&stored, data + 12, sizeof stored);
    if (hash(data, 12) == stored)
        matches++;
    accept();
}
#else
/* A real guard, for contrast. One input covers all that it hides, and with MARKED the seed sees little of that. */
static void run(void)
{
    uint32_t stored;
    memcpy(&stored, data + 12, sizeof stored);
    if (hash(data, 12) != stored)
        return;
#ifdef MARKED
    if (data[0] != 'M')
        return;
#endif
    accept();
}
#endif

int main(int argc, char **argv)
{
    FILE *file = argc > 1 ? fopen(argv[1], "rb") : stdin;
    if (file && fread(data, 1, sizeof data, file) >= 16)
        run();
    return 0;
}
