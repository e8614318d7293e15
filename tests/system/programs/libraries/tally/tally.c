#include "tally.h"

#include <stdarg.h>
#include <stdlib.h>

struct tally {
    size_t letters, digits, others;
};

tally *tally_new(void)
{
    return calloc(1, sizeof(tally));
}

void tally_free(tally *counts)
{
    free(counts);
}

void tally_add(tally *counts, const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (text[i] >= 'a' && text[i] <= 'z')
            counts->letters++;
        else if (text[i] >= '0' && text[i] <= '9')
            counts->digits++;
        else
            counts->others++;
    }
}

static unsigned long read_number(tally *counts, const char *text)
{
    unsigned long value = 0, base = 10, sign = 1;
    if (*text == '-') {
        sign = -sign;
        text++;
    }
    if (text[0] == '0' && text[1] == 'x') {
        base = 16;
        text += 2;
    }
    for (;; text++) {
        if (*text >= '0' && *text <= '9')
            value = value * base + (unsigned long)(*text - '0');
        else if (base == 16 && *text >= 'a' && *text <= 'f')
            value = value * base + (unsigned long)(*text - 'a' + 10);
        else
            break;
        counts->digits++;
    }
    if (*text == 'k')
        value *= 1000;
#ifdef TALLY_DOZENS
    if (*text == 'd')
        value *= 12;
#endif
    return sign * value;
}

long tally_sum(tally *counts, int count, ...)
{
    unsigned long sum = 0;
    va_list texts;
    va_start(texts, count);
    for (int i = 0; i < count && i < 4; i++)
        sum += read_number(counts, va_arg(texts, const char *));
    va_end(texts);
    return (long)sum;
}
