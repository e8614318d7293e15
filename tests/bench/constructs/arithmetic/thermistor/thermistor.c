/* A reading goes through a logarithm and a cubic, and then through a gain and an offset.
 * Build: cc -O2 -I.. thermistor.c ../driver.c -lm. Input: file. */
#include <math.h>

#include "fields.h"
#include "goal.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 12)
        return 0;
    double level = log(le32(data) / 1000.0);
    double celsius = 1 / (1.129148e-3 + 2.34125e-4 * level + 8.76741e-8 * level * level * level) - 273.15;
    float gain = le_float(data + 4), offset = le_float(data + 8);
    if (!(celsius > 29.4298 && celsius < 29.4300))
        return 0;
    goal("reading");
    if (!(fabs(celsius * gain + offset - 39.0024) < 0.001))
        return 0;
    goal("scaled");
    if (!(fabsf(100 * gain + offset - 162.5f) < 0.001f))
        return 0;
    goal("boiling");
    return 0;
}
