/* A speed and an angle must give a range, and then a height too.
 * Build: cc -O2 -I.. trajectory.c ../driver.c -lm. Input: file. */
#include <math.h>

#include "fields.h"
#include "goal.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 8)
        return 0;
    double speed = le_float(data), angle = le_float(data + 4);
    if (!(speed > 0 && speed < 1000 && angle > 0 && angle < 1.5))
        return 0;
    double range = speed * speed * sin(2 * angle) / 9.81, rise = speed * sin(angle);
    if (!(range > 16299.50 && range < 16299.60))
        return 0;
    goal("range");
    if (!(fabs(rise * rise / 19.62 - 2853.48) < 0.05))
        return 0;
    goal("height");
    return 0;
}
