/* Each reading must lie in a narrow range after another kind of floating-point arithmetic. */
#include <math.h>
#include <unistd.h>

#include "goal.h"

static struct {
    double pressure, depth, drift;
    float speed, angle;
    int32_t count, ticks;
} readings;

static volatile double scale = 2.5, offset = 1000;
static volatile float gain = 0.75F;

static __attribute__((noinline)) int is_near(double value, double wanted)
{
    return fabs(value - wanted) < 0.01;
}

int main(void)
{
    if (read(STDIN_FILENO, &readings, sizeof readings) != sizeof readings)
        return 0;
    if (!is_near(offset - readings.pressure * scale, 123.25) || !is_near(offset / (readings.depth + scale), 7.5))
        return 0;
    double larger = readings.drift > scale ? readings.drift : scale;
    if (!is_near(-larger / scale, -4096))
        return 0;
    float speed = readings.speed * gain - gain;
    if (!(speed >= 5000.5F && speed <= 5000.75F) || !is_near(sqrt(fabsf(readings.angle)), 19.5))
        return 0;
    if (is_near(readings.count / scale, 400000) && (int32_t)(readings.ticks * scale) == 7654322)
        goal("opened");
    return 0;
}
