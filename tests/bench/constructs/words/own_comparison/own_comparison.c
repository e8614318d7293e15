/* A verb and a noun, which the program's own functions compare: by a size that it counted, and in any case.
 * Build: cc -O2 -I.. own_comparison.c. Input: stdin. */
#include <ctype.h>

#include "goal.h"

__attribute__((noinline)) int token_is(const char *token, size_t size, const char *word)
{
    size_t length = 0;
    while (word[length])
        length++;
    if (length != size)
        return 0;
    while (size > 0 && token[size - 1] == word[size - 1])
        size--;
    return size == 0;
}

__attribute__((noinline)) int compare_folded(const char *a, const char *b)
{
    for (; *a && tolower(*a) == tolower(*b); a++)
        b++;
    return tolower(*a) - tolower(*b);
}

int main(void)
{
    char line[80] = "";
    size_t size = 0;
    if (!fgets(line, sizeof line, stdin))
        return 1;
    while (isalpha(line[size]))
        size++;
    if (line[size] != ' ' || !token_is(line, size, "calibrate"))
        return 1;
    goal("verb");
    if (compare_folded(line + size + 1, "Thermometer\n") == 0)
        goal("noun");
    return 0;
}
