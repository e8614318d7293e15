/* Two words, each looked up in a tree that tsearch built from copies of the keywords.
 * Build: cc -O2 -I.. search_tree.c. Input: stdin. */
#define _GNU_SOURCE
#include <search.h>
#include <string.h>

#include "goal.h"

static int compare(const void *a, const void *b)
{
    return strcmp(a, b);
}

int main(void)
{
    static const char *const names[] = {"kernel", "import", "export", "port",  "mount", "unmount", "attach",
                                        "detach", "freeze", "thaw",   "trace", "zero",  "balance", "scrub"};
    void *tree = NULL, *nodes[14];
    for (int i = 0; i < 14; i++)
        nodes[i] = tsearch(strdup(names[i]), &tree, compare);
    char first[32], second[32];
    if (scanf("%31s %31s", first, second) != 2 || tfind(first, &tree, compare) != nodes[3])
        return 1;
    goal("first");
    if (tfind(second, &tree, compare) == nodes[11])
        goal("second");
    return 0;
}
