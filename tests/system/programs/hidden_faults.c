/* Faults that a fuzzer does not meet, or that only a sanitizer sees. Which it has depends on a macro. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

volatile uint32_t sink;
void *volatile kept;

int main(int argc, char **argv)
{
    uint32_t words[2] = {0};
    FILE *file = argc > 1 ? fopen(argv[1], "rb") : stdin;
    if (!file || fread(words, 1, sizeof words, file) < sizeof words)
        return 0;
    volatile uint32_t mixed = words[0] * 2654435761u + words[1] * 40503u - 0x12345678u;
#if defined USED_BEFORE_CHECK
    sink = 1000000 / mixed;
#elif defined SLOW_TO_TRACE
    for (uint32_t i = 0; mixed == 0 && i < 20000000; i++)
        sink += words[0];
#elif defined HANGS
    while (mixed == 0)
        pause();
#elif defined SHIFTS
    sink = 1u << (words[0] & 63);
#elif defined UNINITIALISED
    kept = malloc(4);
    if (*(int *)kept)
        puts("set");
#elif defined LEAKS
    for (int i = 0; i < 8; i++)
        kept = malloc(words[0] & 255);
#endif
    if (mixed != 0)
        return 0;
    puts("taken");
#ifdef SOLUTION_CRASHES
    abort();
#endif
    return 0;
}
