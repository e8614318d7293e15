/* The sum, the face areas and the volume of three sides, without overflow.
 * Build: cc -O2 -I.. box_sides.c ../driver.c. Input: file. */
#include "fields.h"
#include "goal.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 12)
        return 0;
    uint64_t w = le32(data) & 0xFFFFF, h = le32(data + 4) & 0xFFFFF, d = le32(data + 8) & 0xFFFFF;
    if (w + h + d != 104451)
        return 0;
    goal("edges");
    if (w * h + h * d + d * w != 3373606791)
        return 0;
    goal("faces");
    if (w * h * d != 31942948612981)
        return 0;
    goal("volume");
    return 0;
}
