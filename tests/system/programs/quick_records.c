/*
 * Reads records of a keyword and a number, and prints what it reached.
 *   -DSHARED  takes its input as AFL++'s persistent targets do, where the others read argv[1] or standard input
 *   -DBUSY    first mixes the input for some twenty million instructions
 *   -DFAULTY  crashes on one keyword
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WORD_BYTES = 12, RECORD_BYTES = 16 };

static const char *const keywords[] = {"alpha", "bracket", "cylinder", "delta-wing", "echo", "foxglove"};
static volatile uint32_t multiplier = 0x9e3779b1, sink;

#define CASE(n)                                                                                                        \
    case n:                                                                                                            \
        printf("keyword %d\n", n);                                                                                     \
        sink += sink * (n) + 1;                                                                                        \
        break;

/* The library's own comparison, which no hook of aafl or CmpLog knows. */
__attribute__((noinline)) static int is_word(const unsigned char *text, const char *word)
{
    for (; *word; text++, word++)
        if (*text != (unsigned char)*word)
            return 0;
    return *text == ' ';
}

static void read_record(const unsigned char *record)
{
    volatile int found = -1;
    for (int i = 0; i < 6; i++)
        if (is_word(record, keywords[i]))
            found = i;
    switch (found) {
        CASE(0) CASE(1) CASE(2) CASE(3) CASE(4) CASE(5) default : return;
    }
    uint32_t number;
    memcpy(&number, record + WORD_BYTES, sizeof number);
    if (found == 3 && number * multiplier == 0x12345678)
        puts("number");
    if (number == 0x5a22b107)
        sink++;
#ifdef FAULTY
    if (found == 4)
        abort();
#endif
}

static void read_input(const unsigned char *data, size_t size)
{
#ifdef BUSY
    for (uint32_t round = 0; size > 0 && round < 2000000; round++)
        sink = sink * 31 + data[round % size];
#endif
    for (size_t at = 0; at + RECORD_BYTES <= size; at += RECORD_BYTES)
        read_record(data + at);
}

#ifdef SHARED
__AFL_FUZZ_INIT();

int main(void)
{
    const unsigned char *data = __AFL_FUZZ_TESTCASE_BUF;
    while (__AFL_LOOP(1000))
        read_input(data, __AFL_FUZZ_TESTCASE_LEN);
    return 0;
}
#else
int main(int argc, char **argv)
{
    static unsigned char data[4096];
    FILE *input = argc > 1 ? fopen(argv[1], "rb") : stdin;
    read_input(data, input ? fread(data, 1, sizeof data, input) : 0);
    return 0;
}
#endif
