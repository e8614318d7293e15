/* Ordinary C that compilers turn into a wide choice of instructions. Its exit status digests the results. */
#define _GNU_SOURCE
#include <math.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { COUNT = 32 };

static struct {
    uint8_t bytes[COUNT];
    int16_t shorts[COUNT];
    uint32_t words[COUNT];
    char text[64];
} in;

static uint64_t digest;

static void note(uint64_t number)
{
    digest = (digest << 7 | digest >> 57) * 31 + number;
}

static void note_float(double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    note(bits);
}

static void vector_loops(void)
{
    uint8_t clamped[COUNT];
    int32_t dot = 0, lowest = INT32_MAX;
    uint32_t distance = 0;
    uint64_t wide = 0;
    for (int i = 0; i < COUNT; i++)
        clamped[i] = (uint8_t)(in.shorts[i] < 0 ? 0 : in.shorts[i] > 255 ? 255 : in.shorts[i]);
    for (int i = 0; i < COUNT; i++)
        dot += in.shorts[i] * (int8_t)in.bytes[i];
    for (int i = 0; i < COUNT; i++)
        distance += (uint32_t)abs(in.bytes[i] - clamped[COUNT - 1 - i]);
    for (int i = 0; i < COUNT; i++)
        lowest = (int32_t)in.words[i] < lowest ? (int32_t)in.words[i] : lowest;
    for (int i = 0; i < COUNT; i++)
        wide += (uint64_t)(in.words[i] / 7) * __builtin_bswap32(in.words[i]);
    note(wide ^ distance);
    note((uint32_t)dot ^ (uint32_t)lowest);
}

static void integers(void)
{
    for (int i = 0; i < 8; i++) {
        uint64_t a = (uint64_t)in.words[i] << 32 | in.words[i + 8];
        int32_t b = in.shorts[i] | 1;
        note((uint64_t)((int64_t)a / b + (int32_t)in.words[i] % b));
#ifdef __SIZEOF_INT128__
        note((uint64_t)((unsigned __int128)a * a / (a >> 9 | 1)));
#endif
        note((uint64_t)__builtin_popcountll(a) << __builtin_clzll(a | 1) >> __builtin_ctz(in.words[i] | 256));
        switch (in.bytes[i] % 6) {
        case 0:
            note(a >> (b & 63));
            break;
        case 1:
            note((uint64_t)((int64_t)a >> (b & 63)));
            break;
        case 2:
            note(a & (a - 1));
            break;
        case 3:
            note(a % 1000 == 7);
            break;
        case 4:
            note(__atomic_fetch_add(&in.words[i], 3, __ATOMIC_SEQ_CST));
            break;
        default:
            note(~a & digest);
        }
    }
}

/* PowerPC leaves half of a converted register undefined, and qemu and libVEX differ there for negative numbers. */
#ifdef __powerpc__
#define SIGNED(number) fabs(number)
#else
#define SIGNED(number) (number)
#endif

static void floats(void)
{
    float scaled[COUNT];
    for (int i = 0; i < COUNT; i++)
        scaled[i] = (float)in.shorts[i] * 0.25f - (float)in.bytes[i];
    for (int i = 0; i < 4; i++) {
        double x = scaled[i], y = (double)in.words[i] / 3;
        note_float(x < y ? x * y + 1 : y - x * x);
        /* Often out of range, where each processor has its own result. */
        note((uint32_t)(int32_t)SIGNED(x * y / 512) + (uint32_t)SIGNED(x * y / 256));
        note((uint32_t)(int32_t)SIGNED(scaled[i] * 5e5F));
        note_float(sqrt(fabs(x)) + floor(y) + fmax(x, scaled[COUNT - 1 - i]));
        note((uint64_t)(int64_t)x + (uint64_t)y);
    }
    note_float(exp(scaled[5] / 4096.0) + sin(scaled[6]) + log(in.words[0] + 1.0));
    note_float((double)((long double)scaled[7] * in.words[1]));
}

static int compare_bytes(const void *a, const void *b)
{
    return *(const uint8_t *)a - *(const uint8_t *)b;
}

static void strings(void)
{
    char copy[sizeof in.text + 32], *end;
    in.text[sizeof in.text - 1] = 0;
    note(strlen(in.text) + strspn(in.text, "0123456789") + strcspn(in.text, ";"));
    note((strchr(in.text, '=') != NULL) + (strstr(in.text, "key") != NULL) + (memrchr(in.text, ' ', 40) != NULL));
    note(strtoul(in.text, &end, 10));
    note_float(strtod(end, NULL));
    snprintf(copy, sizeof copy, "%.40s %d %x", in.text, in.shorts[0], in.words[0]);
    note((strcmp(copy, in.text) > 0) + (strncasecmp(copy, "12 KEY", 6) > 0) + (memcmp(copy, in.text, 48) > 0));
    memmove(copy + 3, copy, in.bytes[0] % 64);
    qsort(copy, 8, 1, compare_bytes);
    note((uint8_t)copy[4]);
}

int main(void)
{
    static jmp_buf back;
    if (read(STDIN_FILENO, &in, sizeof in) != sizeof in)
        return 255;
    if (!setjmp(back)) {
        vector_loops();
        integers();
        floats();
        strings();
        longjmp(back, 1);
    }
    return (int)(digest % 251);
}
