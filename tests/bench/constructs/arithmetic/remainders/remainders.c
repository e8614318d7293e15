/* One number must leave given remainders by four primes in turn.
 * Build: cc -O2 -I.. remainders.c ../driver.c. Input: file. */
#include "fields.h"
#include "goal.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 8)
        return 0;
    uint64_t serial = le64(data);
    if (serial % 9973 != 343)
        return 0;
    goal("first");
    if (serial % 65521 != 4501)
        return 0;
    goal("second");
    if (serial % 1000003 != 611565)
        return 0;
    goal("third");
    if (serial % 10007 != 1983)
        return 0;
    goal("fourth");
    return 0;
}
