/* A sentence with a checksum in hex, whose first word is found by a binary search of the program's own.
 * Build: cc -O2 -I.. sealed_sentence.c. Input: stdin. */
#include <string.h>

#include "goal.h"

static const struct {
    char name[12];
    int code;
} kinds[] = {{"ALARM", 1},  {"COURSE", 2}, {"DEPTH", 3}, {"HEADING", 4},  {"POSITION", 5},
             {"RUDDER", 6}, {"SPEED", 7},  {"TIME", 8},  {"WAYPOINT", 9}, {"WIND", 10}};

static int code_of(const char *name)
{
    for (int low = 0, high = 10; low < high;) {
        int middle = (low + high) / 2, order = strcmp(name, kinds[middle].name);
        if (order == 0)
            return kinds[middle].code;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return 0;
}

int main(void)
{
    char line[100], *star;
    if (!fgets(line, sizeof line, stdin) || line[0] != '$' || !(star = strchr(line, '*')))
        return 1;
    unsigned sum = 0;
    for (const char *at = line + 1; at < star; at++)
        sum ^= (uint8_t)*at;
    if (sum != strtoul(star + 1, NULL, 16))
        return 1;
    *star = '\0';
    const char *name = strtok(line + 1, ",");
    if (name && code_of(name) == 9)
        goal("waypoint");
    return 0;
}
