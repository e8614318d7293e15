/* Checks that aafl cannot solve, and must name. */
#include <arpa/inet.h>
#include <immintrin.h>
#include <stdio.h>
#include <unistd.h>

static struct {
    char address[16];
    __m128i block;
    volatile uint32_t number;
} input;

__attribute__((noinline)) static void check_address(void)
{
    struct in_addr address;
    if (inet_pton(AF_INET, input.address, &address) == 1)
        puts("address");
}

__attribute__((noinline, target("aes"))) static void check_block(void)
{
    if (_mm_cvtsi128_si32(_mm_aesenc_si128(input.block, input.block)) == 0x12345678)
        puts("block");
}

__attribute__((noinline)) static int first_check(void)
{
    if (input.number % 1000 == 7)
        return puts("first");
    return 0;
}

__attribute__((noinline)) static void second_check(void)
{
    if (input.number % 500 == 9)
        puts("second");
}

int main(void)
{
    if (read(0, &input, 36) != 36)
        return 1;
    check_address();
    check_block();
    if (first_check())
        second_check();
    return 0;
}
