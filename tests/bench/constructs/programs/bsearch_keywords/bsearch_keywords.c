/* A keyword found by bsearch.
 * Build: cc -O2 -I.. bsearch_keywords.c ../driver.c. Input: file. */
#include <string.h>

#include "goal.h"

static int compare(const void *key, const void *entry)
{
    return strcmp(key, *(const char *const *)entry);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char text[64];
    if (size >= sizeof text)
        return 0;
    memcpy(text, data, size);
    text[size] = '\0';
    static const char *const words[] = {"begin",  "const",  "define", "export", "import",
                                        "module", "return", "switch", "while"};
    const char *const *found = bsearch(text, words, 9, sizeof *words, compare);
    if (found && found - words == 5)
        goal("module");
    return 0;
}
