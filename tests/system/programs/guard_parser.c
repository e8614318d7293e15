/* Prints what it makes of the body behind guard_check.c. Its choices come from counting, which a solver cannot see. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

size_t checked_body(const uint8_t *data, size_t size);

static void parse(const uint8_t *body, size_t size)
{
    static volatile unsigned counts[256];
    for (size_t i = 0; i < size && i < 12; i++)
        counts[body[i]]++;
    puts("valid");
    if (counts[0x00] > 1)
        puts("zeros");
    if (counts[0xFF] > 1)
        puts("ones");
    if (counts['a'] > 0)
        puts("letter");
#ifdef UNDEFINED
    printf("%d\n", 1 << (counts[0x7F] > 2 ? 40 : 0));
#elif defined CRASH
    if (counts[0x7F] > 2)
        abort();
#endif
}

int main(int argc, char **argv)
{
    static uint8_t data[1 << 16];
    FILE *file = argc > 1 ? fopen(argv[1], "rb") : stdin;
    if (!file)
        return 2;
    size_t size = checked_body(data, fread(data, 1, sizeof data, file));
    if (size > 0)
        parse(data, size);
    return 0;
}
