/* Arithmetic, comparisons and conversions in long double, on numbers from standard input. */
#include <stdint.h>
#include <stdio.h>

static __thread long double total;
static long double history[16];

__attribute__((noinline)) static long double mix(long double x, float y, int16_t z)
{
    long double larger = x > y ? x : y;
    return (larger - z) / 7 + __builtin_fabsl(x) * 0.1L - -x / (z | 1);
}

int main(void)
{
    int32_t numbers[16];
    int64_t sum = 0;
    size_t count = fread(numbers, sizeof *numbers, 16, stdin);
    for (size_t i = 0; i < count; i++) {
        volatile double narrow = (double)(history[i] = mix(numbers[i], (float)(numbers[i] >> 3), (int16_t)numbers[i]));
        total += history[i] * narrow / 1e9L;
        sum += (int64_t)history[i] + (total < history[i]) + (int16_t)(history[i] / 1e6L);
    }
    return sum & 63;
}
