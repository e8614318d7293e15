/* Rounds doubles with each of AArch64's instructions that go to the nearest integer. Three of them are a gate. */
#include <unistd.h>

#include "goal.h"

#define ROUND(name, Result, Argument, instruction, where)                                                              \
    static Result name(Argument number)                                                                                \
    {                                                                                                                  \
        Result result;                                                                                                 \
        __asm__ volatile(instruction : where(result) : "w"(number));                                                   \
        return result;                                                                                                 \
    }

// clang-format off
#ifdef __aarch64__
ROUND(away, double, double, "frinta %d0, %d1", "=w")
ROUND(even, double, double, "frintn %d0, %d1", "=w")
ROUND(away_to_integer, int64_t, double, "fcvtas %x0, %d1", "=r")
ROUND(away_to_unsigned, uint32_t, float, "fcvtau %w0, %s1", "=r")
ROUND(away_in_a_register, double, double, "fcvtas %d0, %d1", "=w")
ROUND(away_in_lanes, float, float, "frinta %0.2s, %1.2s", "=w")
ROUND(away_to_lanes, float, float, "fcvtas %0.2s, %1.2s", "=w")
// clang-format on

int main(void)
{
    double numbers[16];
    ssize_t count = read(STDIN_FILENO, numbers, sizeof numbers) / (ssize_t)sizeof *numbers;
    for (ssize_t i = 0; i < count; i++) {
        away(numbers[i]);
        even(numbers[i]);
        away_to_integer(numbers[i]);
        away_to_unsigned((float)numbers[i]);
        away_in_a_register(numbers[i]);
        away_in_lanes((float)numbers[i]);
        away_to_lanes((float)numbers[i]);
    }
    if (count == 3 && away(numbers[0]) == 7351 && even(numbers[1]) == -640 && away_to_integer(numbers[2]) == 90210)
        goal("opened");
}
#endif
