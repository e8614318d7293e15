/*
 * A chain of three checks that AFL++ cannot pass, with or without CmpLog. It prints "gate N" for each one passed.
 *
 * The input is argv[1] or standard input. The keys depend on $GATES_SALT and on the length of ./salt, so a trace in
 * the wrong environment or directory solves nothing. An input that starts with a capital letter crashes it.
 *   -DCREEP    reaches a new edge several times a second, whatever the input
 *   -DSLOW     takes 2 ms for an input that is long enough to check
 *   -DPARITY   has a path that every byte can change, which makes the CmpLog stage long
 *   -DDEAF     never reads its input
 *   -DJOURNAL  appends each input to ./journal, as a line of hex
 *   -DPICKY    reads only a file whose name ends in .dat
 *   -DLARGE    has a coverage map of more than 64 KiB
 *   -DBUILD=N  makes another binary of the same behaviour
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#ifndef BUILD
#define BUILD 1
#endif

volatile uint32_t build = BUILD;
static volatile uint32_t multiplier = 0x9e3779b1;

#ifdef LARGE
/* AFL++ gives each word of this section a place in the map. */
__attribute__((section("__sancov_guards"), used, retain)) uint32_t unused_guards[100000];
#endif

#ifdef CREEP
static volatile int step;
#define STEP_1(n)                                                                                                      \
    if (now == (n))                                                                                                    \
        step = (n);
#define STEP_4(n) STEP_1(n) STEP_1((n) + 1) STEP_1((n) + 2) STEP_1((n) + 3)
#define STEP_16(n) STEP_4(n) STEP_4((n) + 4) STEP_4((n) + 8) STEP_4((n) + 12)
#define STEP_64(n) STEP_16(n) STEP_16((n) + 16) STEP_16((n) + 32) STEP_16((n) + 48)

static void creep(void)
{
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    volatile int now = (int)((clock.tv_sec * 4 + clock.tv_nsec / 250000000) % 256);
    STEP_64(0) STEP_64(64) STEP_64(128) STEP_64(192)
}
#endif

#ifdef JOURNAL
__attribute__((no_sanitize("coverage"), noinline)) static void write_journal(const unsigned char *data, size_t size)
{
    FILE *journal = fopen("journal", "a");
    for (size_t i = 0; i < size; i++)
        fprintf(journal, "%02x", data[i]);
    fputc('\n', journal);
    fclose(journal);
}
#endif

static uint32_t salt(void)
{
    const char *text = getenv("GATES_SALT");
    struct stat file;
    return (text ? (uint32_t)strtoul(text, NULL, 10) : 0) + (stat("salt", &file) == 0 ? (uint32_t)file.st_size : 0);
}

static void check(const unsigned char *data, uint32_t key)
{
    uint32_t words[4];
    memcpy(words, data, sizeof words);
    if (words[1] * multiplier != key + 0x11223344)
        return;
    puts("gate 1");
    if (words[2] * multiplier != key + 0x55667788)
        return;
    puts("gate 2");
    if (words[3] * multiplier != key + 0x19aabbcc)
        return;
    puts("gate 3");
}

int main(int argc, char **argv)
{
#ifdef CREEP
    creep();
#endif
#ifdef DEAF
    return 0;
#endif
#ifdef PICKY
    const char *dot = argc > 1 ? strrchr(argv[1], '.') : NULL;
    if (argc > 1 && (!dot || strcmp(dot, ".dat") != 0))
        return 1;
#endif
    static unsigned char data[1 << 16];
    uint32_t key = salt();
    FILE *input = argc > 1 ? fopen(argv[1], "rb") : stdin;
    size_t size = input ? fread(data, 1, sizeof data, input) : 0;
#ifdef JOURNAL
    write_journal(data, size);
#endif
    if (size < 16)
        return 0;
#ifdef SLOW
    usleep(2000);
#endif
    if (data[0] >= 'A' && data[0] <= 'Z')
        abort();
#ifdef PARITY
    uint32_t sum = 0;
    for (size_t i = 0; i < sizeof data; i++)
        sum = sum * multiplier + data[i];
#pragma GCC unroll 24
    for (int bit = 8; bit < 32; bit++)
        if (sum >> bit & 1)
            build++;
#endif
    check(data, key);
    return 0;
}
