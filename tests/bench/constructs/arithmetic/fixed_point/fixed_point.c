/* Coordinates in ten-millionths of a degree must fall in a narrow, slanted cell.
 * Build: cc -O2 -I.. fixed_point.c ../driver.c. Input: file. */
#include "fields.h"
#include "goal.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 8)
        return 0;
    double north = (int32_t)le32(data) * 1e-7, east = (int32_t)le32(data + 4) * 1e-7;
    double along = 0.96 * north + 0.28 * east, across = 0.97 * north + 0.25 * east;
    if (!(along > 49.4528510 && along < 49.4528530))
        return 0;
    goal("along");
    if (!(across > 49.5869580 && across < 49.5869600))
        return 0;
    goal("across");
    return 0;
}
