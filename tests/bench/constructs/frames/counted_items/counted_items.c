/* A count of items that are taken by getchar, their sum, and then a word whose length is written in decimal.
 * Build: cc -O2 -I.. counted_items.c. Input: stdin. */
#include <string.h>

#include "goal.h"

static uint8_t sum;

static int next(void)
{
    int byte = getchar();
    sum += byte;
    return byte;
}

int main(void)
{
    int count = next(), last = 0, length = 0;
    for (int i = 0; i < count; i++) {
        if (next() != 0xA5)
            return 1;
        last = next();
        last |= next() << 8;
    }
    int expected = sum;
    if (getchar() != expected)
        return 1;
    for (int digit; (digit = getchar()) != ':'; length = 10 * length + digit - '0') {
        if (digit < '0' || digit > '9' || length > 9)
            return 1;
    }
    char word[100] = "";
    if (length < 4 || fread(word, 1, length, stdin) != (size_t)length || getchar() != ',')
        return 1;
    if (count == 37 && last == 0xC0DE)
        goal("count");
    if (strcmp(word, "acknowledge-and-continue") == 0)
        goal("word");
    return 0;
}
