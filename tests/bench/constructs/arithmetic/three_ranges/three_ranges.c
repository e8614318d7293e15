/* A point must lie at given distances from three anchors, each to a thousandth.
 * Build: cc -O2 -I.. three_ranges.c ../driver.c -lm. Input: file. */
#include <math.h>

#include "fields.h"
#include "goal.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 24)
        return 0;
    double x = le_double(data), y = le_double(data + 8), z = le_double(data + 16);
    double first = sqrt(x * x + y * y + z * z);
    if (!(fabs(first - 1411.4304) < 0.001))
        return 0;
    goal("first");
    double second = sqrt((x - 2000) * (x - 2000) + (y - 100) * (y - 100) + (z - 50) * (z - 50));
    if (!(fabs(second - 1092.3705) < 0.001))
        return 0;
    goal("second");
    double third = sqrt((x - 500) * (x - 500) + (y + 1500) * (y + 1500) + (z - 300) * (z - 300));
    if (!(fabs(third - 1121.9674) < 0.001))
        return 0;
    goal("third");
    return 0;
}
