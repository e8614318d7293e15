/* One check of each structure that aafl tags. The second argument names the function to run on the file. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(name) __attribute__((noinline)) static void name(const uint8_t *in)
#define OPEN_IF(condition)                                                                                             \
    if (condition)                                                                                                     \
    puts("GOAL opened")

static size_t size;
static uint32_t table[256];
static volatile uint32_t modulus = 1009, one = 1;

__attribute__((always_inline)) static inline uint32_t word(const uint8_t *at)
{
    uint32_t value;
    __builtin_memcpy(&value, at, sizeof value);
    return value;
}

__attribute__((noinline)) static uint32_t scramble(uint32_t value)
{
    return value ^ value >> 16;
}

// clang-format off
CHECK(magic) { OPEN_IF(word(in) == 0x4C464141); }
CHECK(interval) { OPEN_IF(word(in) - 70000 < 50); }
CHECK(flags) { OPEN_IF((word(in) & 0x80100405) == 0x80000401); }
CHECK(one_bit) { OPEN_IF(in[0] & 0x10); }
CHECK(field) { OPEN_IF((word(in) >> 11 & 0x1FF) == 0x123); }
CHECK(top_field) { OPEN_IF(word(in) >> 21 == 0x123); }
CHECK(equation) { OPEN_IF(3 * in[0] + 50 * in[2] - 7 * in[5] + 11 * in[9] == 9000); }
CHECK(remainder_by_constant) { OPEN_IF(word(in) % 1009 == 777); }
CHECK(remainder_of_signed) { OPEN_IF((int32_t)word(in) % 7 == 5); }
CHECK(remainder_by_variable) { OPEN_IF(word(in) % modulus == 777); }
CHECK(remainder_of_wide) { OPEN_IF((word(in) | (uint64_t)word(in + 4) << 32) % 1000000 == 777); }
CHECK(scaled_twice) { OPEN_IF((in[0] * 993u >> 5) * 1021 > 7000000); }
CHECK(negative) { OPEN_IF((int32_t)(word(in) + 9) < 0); }
CHECK(carry) { OPEN_IF(word(in) + word(in + 4) < word(in)); }
CHECK(wrapped_product) { OPEN_IF(word(in) * word(in + 4) == 12); }
CHECK(look_up) { OPEN_IF(table[in[0]] == 0x2D02EF8D); }
CHECK(offset) { OPEN_IF(in[in[0] & 15] == 0xEE); }
CHECK(two_tables) { OPEN_IF(table[(uint8_t)table[in[0]]] == 0x2D02EF8D); }
CHECK(length) { (void)in; OPEN_IF(size > 50); }
CHECK(helper) { OPEN_IF(scramble(word(in)) == 0x4C464141); }
CHECK(keyword) { OPEN_IF(strcmp((const char *)in, "open sesame") == 0); }
CHECK(text_length) { OPEN_IF(strlen((const char *)in) == 9); }
// clang-format on

CHECK(nested)
{
    if (in[0] == 'a') {
        putchar('.');
        OPEN_IF(word(in + 4) == 0x4C464141);
    }
}

CHECK(several_flags)
{
    if (in[0] & 0x02)
        putchar('a');
    if (in[0] & 0x04)
        puts("b");
    if (in[0] & 0x10)
        fflush(stdout);
}

#define CASES(a, b, c, d, e, f)                                                                                        \
    switch (word(in) - word((const uint8_t *)"abcd")) {                                                                \
    case a:                                                                                                            \
        putchar('a');                                                                                                  \
        break;                                                                                                         \
    case b:                                                                                                            \
        puts("b");                                                                                                     \
        break;                                                                                                         \
    case c:                                                                                                            \
        fflush(stdout);                                                                                                \
        break;                                                                                                         \
    case d:                                                                                                            \
        perror("d");                                                                                                   \
        break;                                                                                                         \
    case e:                                                                                                            \
        exit(0);                                                                                                       \
    case f:                                                                                                            \
        abort();                                                                                                       \
    default:                                                                                                           \
        break;                                                                                                         \
    }

CHECK(dense_switch)
{
    CASES(0, 1, 2, 3, 4, 5);
}

CHECK(sparse_switch)
{
    CASES(10, 200, 3000, 40000, 500000, 6000000);
}

CHECK(sum)
{
    uint32_t total = 0;
    for (unsigned i = 0; i < 12; i++)
        total += in[i];
    OPEN_IF(total == 2900);
}

CHECK(sum_to_a_length)
{
    uint32_t total = 0;
    for (unsigned i = 0; i < in[7] - 96u; i++)
        total += in[8 + i];
    OPEN_IF(total == 1900);
}

CHECK(sum_modulo)
{
    uint32_t low = one, high = 0; /* clang sees that from a constant, twelve bytes cannot reach the modulus */
    for (unsigned i = 0; i < 12; i++) {
        low = (low + in[i]) % 65521;
        high = (high + low) % 65521;
    }
    OPEN_IF(high == 12345);
}

CHECK(hash_of_a_word)
{
    uint32_t hash = 5381;
    for (const uint8_t *at = in; *at != 'f' && *at; at++)
        hash = (hash ^ *at) * 16777619;
    OPEN_IF(hash == 0x4C464141);
}

CHECK(crc_by_bits)
{
    uint32_t crc = ~0u;
    for (unsigned i = 0; i < 8; i++) {
        crc ^= in[i];
        for (unsigned bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (0xEDB88320 & -(crc & 1));
    }
    OPEN_IF(crc == 0x4C464141);
}

CHECK(stored_crc)
{
    uint32_t crc = ~0u;
    for (unsigned i = 0; i < 12; i++)
        crc = table[(crc ^ in[i]) & 0xFF] ^ crc >> 8;
    OPEN_IF(crc == word(in + 12));
}

// clang-format off
#define ENTRY(name) {#name, name}
// clang-format on

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*check)(const uint8_t *in);
    } checks[] = {
        ENTRY(magic),
        ENTRY(interval),
        ENTRY(flags),
        ENTRY(one_bit),
        ENTRY(field),
        ENTRY(top_field),
        ENTRY(equation),
        ENTRY(remainder_by_constant),
        ENTRY(remainder_of_signed),
        ENTRY(remainder_by_variable),
        ENTRY(remainder_of_wide),
        ENTRY(scaled_twice),
        ENTRY(negative),
        ENTRY(several_flags),
        ENTRY(carry),
        ENTRY(wrapped_product),
        ENTRY(look_up),
        ENTRY(offset),
        ENTRY(two_tables),
        ENTRY(length),
        ENTRY(helper),
        ENTRY(keyword),
        ENTRY(text_length),
        ENTRY(nested),
        ENTRY(dense_switch),
        ENTRY(sparse_switch),
        ENTRY(sum),
        ENTRY(sum_to_a_length),
        ENTRY(sum_modulo),
        ENTRY(hash_of_a_word),
        ENTRY(crc_by_bits),
        ENTRY(stored_crc),
    };
    for (uint32_t i = 0; i < 256; i++) {
        table[i] = i;
        for (unsigned bit = 0; bit < 8; bit++)
            table[i] = table[i] >> 1 ^ (0xEDB88320 & -(table[i] & 1));
    }
    static uint8_t in[64];
    FILE *file = argc == 3 ? fopen(argv[1], "rb") : NULL;
    if (!file)
        return 2;
    size = fread(in, 1, sizeof in - 1, file);
    fclose(file);
    for (size_t i = 0; i < sizeof checks / sizeof *checks; i++) {
        if (strcmp(argv[2], checks[i].name) == 0)
            checks[i].check(in);
    }
    return 0;
}
