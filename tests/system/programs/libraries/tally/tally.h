#ifndef TALLY_H
#define TALLY_H
#include <stddef.h>

typedef struct tally tally;

/* NULL without memory. */
tally *tally_new(void);
void tally_free(tally *counts);

/* Counts the letters, digits and other bytes of a text. */
void tally_add(tally *counts, const char *text, size_t size);

/* Sums up to 4 numbers, such as "12", "-7", "0x1f" or "3k". After `count` come that many zero-ended strings. */
long tally_sum(tally *counts, int count, ...);
#endif
