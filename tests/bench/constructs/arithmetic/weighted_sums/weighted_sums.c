/* Six 16-bit fields share four sums that do not wrap around.
 * Build: cc -O2 -I.. weighted_sums.c ../driver.c. Input: file. */
#include "fields.h"
#include "goal.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 12)
        return 0;
    int64_t v[6];
    for (size_t i = 0; i < 6; i++)
        v[i] = le16(data + 2 * i);
    if (3 * v[0] + 5 * v[1] + 7 * v[2] + 11 * v[3] + 13 * v[4] + 17 * v[5] != 1342534)
        return 0;
    goal("one");
    if (101 * v[0] - 37 * v[1] + 59 * v[2] - 2 * v[3] + 83 * v[4] + 19 * v[5] != 8166948)
        return 0;
    goal("two");
    if (-7 * v[0] + 211 * v[1] + 13 * v[2] + 97 * v[3] - 151 * v[4] + 29 * v[5] != 4057312)
        return 0;
    goal("three");
    if (1009 * v[0] + 3 * v[1] - 499 * v[2] + 71 * v[3] + 5 * v[4] - 257 * v[5] != 4131780)
        return 0;
    goal("four");
    return 0;
}
