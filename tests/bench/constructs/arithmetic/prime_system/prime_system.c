/* Three fields share three linear equations modulo a prime.
 * Build: cc -O2 -I.. prime_system.c ../driver.c. Input: file. */
#include "fields.h"
#include "goal.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 12)
        return 0;
    uint64_t a = le32(data), b = le32(data + 4), c = le32(data + 8);
    if ((17 * a + 4242 * b + 99991 * c) % 1000000007 != 343671626)
        return 0;
    goal("one");
    if ((31337 * a + 5 * b + 271828 * c) % 1000000007 != 518163098)
        return 0;
    goal("two");
    if ((7 * a + 86413 * b + 1201 * c) % 1000000007 != 690860791)
        return 0;
    goal("three");
    return 0;
}
