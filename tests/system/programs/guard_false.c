/* A comparison that looks like a checksum, and is all that keeps the code behind it from crashing. */
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

static uint8_t sizes[32];
static volatile char *slots = (volatile char *)sizes;

static unsigned weigh(void)
{
    unsigned total = 0;
    for (unsigned i = 2; i < 12; i++)
        total = (total * 3 + sizes[i]) & 0xFFFF;
    return total;
}

#define TRUST(n)                                                                                                       \
    if (sizes[12] % 8 == (n))                                                                                          \
    slots[(size_t)left << 32] = (n)

int main(void)
{
    if (read(0, sizes, sizeof sizes) < 16)
        return 0;
    unsigned declared = sizes[0] | sizes[1] << 8;
    volatile unsigned left = declared - weigh();
    if (declared != weigh())
        return puts("inconsistent") < 0;
    TRUST(1);
    TRUST(2);
    TRUST(3);
    TRUST(4);
    TRUST(5);
    TRUST(6);
    TRUST(7);
    return 0;
}
