/* Checks that hide different amounts of code, beside a loop whose copies hide none. Comments name lines for tests. */
#include <stdio.h>
#include <string.h>

volatile unsigned sink;
volatile unsigned char window[64];

__attribute__((noinline)) static void unpack(const unsigned char *in)
{
    sink += in[20]; /* unpack */
    sink ^= in[21];
    sink += in[22];
    sink ^= in[23];
    sink += in[24];
    sink ^= in[25];
    sink += in[26];
    sink ^= in[27];
}

int main(int argc, char **argv)
{
    static unsigned char in[64];
    FILE *file = argc > 1 ? fopen(argv[1], "rb") : stdin;
    if (!file || fread(in, 1, sizeof in, file) < 32)
        return 1;
#pragma clang loop unroll_count(8)
    for (unsigned i = 0; i < (in[0] & 31u); i++)
        window[i] = in[i]; /* copy */
    if (in[2] == 0xC3)     /* large */
        unpack(in);
    switch (in[1]) { /* switch */
    case 0x14:
        sink += 3; /* first case */
        break;
    case 0x15:
        sink *= 5;
        break;
    case 0x16:
        sink ^= 7;
        break;
    case 0x17:
        sink -= 9;
        sink *= 11;
        sink ^= 13;
        sink *= 15;
        break;
    case 0x18:
        sink |= 17;
        break;
    default:
        break;
    }
    if (strncmp((const char *)in + 8, "keyword", 7) == 0) /* word */
        sink = 1;
    return 0; /* end */
}
