/* constraints GATE: each gate passes standard input through one kind of code on its way to an equation. */
#include <string.h>
#include <unistd.h>

#include "goal.h"

static union {
    char text[256];
    uint8_t bytes[256];
    uint32_t words[64];
} input;

/* Keep the compiler from replacing calls and unrolling loops. */
static volatile size_t key_size = 40, lanes = 64;

static int after_memcmp(void)
{
    uint8_t mixed[40];
    for (size_t i = 0; i < key_size; i++)
        mixed[i] = (uint8_t)(input.bytes[i] * 5 + i);
    return memcmp(mixed, "forty bytes, which span several vectors.", key_size) == 0;
}

static int after_strlen(void)
{
    size_t length = strlen(input.text);
    return length == 37 && input.words[2] * 2654435761u + length == 0x1234ABCD;
}

static int after_strtoul(void)
{
    return strtoul(input.text, NULL, 10) * 3 + 11 == 2962962974;
}

static int after_strtoul_in_two_bases(void)
{
    char *end;
    unsigned long first = strtoul(input.text, &end, 10);
    return *end == ':' && first * 3 + 11 == 2962962974 && strtoul(end + 1, NULL, 16) == (first ^ 0x5EED0BAD);
}

static int after_sscanf(void)
{
    int count;
    unsigned mask;
    return sscanf(input.text, "%d,%x", &count, &mask) == 2 && count * 7u + 3 == 5400020 && (mask ^ count) == 0xC0FFEE42;
}

static int after_fscanf(void)
{
    unsigned width, height;
    return fscanf(stdin, "size %u %u", &width, &height) == 2 && width * 65599 + height == 3141592653u;
}

static int after_strtod(void)
{
    double price = strtod(input.text, NULL) * 1.25;
    return price > 9182.73 && price < 9182.76;
}

static int after_sscanf_of_float(void)
{
    float angle;
    return sscanf(input.text, "angle=%f", &angle) == 1 && (int)(angle * 1000) == 271828;
}

static int after_tables(void)
{
    static const uint8_t nibbles[] = {12, 5, 6, 11, 9, 0, 10, 13, 3, 14, 15, 8, 4, 7, 1, 2};
    static uint8_t computed[256];
    for (size_t i = 0; i < 4 * lanes; i++)
        computed[i] = (uint8_t)(i * i * 2 + i * 77 + 19);
    uint64_t code = 0;
    for (size_t i = 0; i < lanes / 8; i++) {
        uint8_t byte = computed[input.bytes[i]];
        code = code << 8 | nibbles[byte >> 4] << 4 | nibbles[byte & 15];
    }
    return code == 0x0F1E2D3C4B5A6978;
}

__attribute__((noinline)) int after_vector_sum(void)
{
    uint32_t sum = 0;
    for (size_t i = 0, count = lanes / 2; i < count; i++)
        sum += (input.words[i] ^ 0x9E3779B9) * 69069;
    return sum == 0x2545F491;
}

__attribute__((noinline)) int after_vector_bytes(void)
{
    static const uint8_t wanted[64] = "Each byte of this text must come out of the loop as it is here.";
    uint8_t differences = 0;
#pragma clang loop vectorize_width(32) interleave_count(1) /* whole vectors of bytes, and no more than there are */
    for (size_t i = 0, count = lanes; i < count; i++) {
        uint8_t byte = input.bytes[i];
        differences |= (uint8_t)((byte < 250 ? byte : 250) + 31) ^ wanted[i];
    }
    return differences == 0;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        int (*passes)(void);
    } gates[] = {
        {"memcmp", after_memcmp},
        {"strlen", after_strlen},
        {"strtoul", after_strtoul},
        {"strtoul_in_two_bases", after_strtoul_in_two_bases},
        {"sscanf", after_sscanf},
        {"fscanf", after_fscanf},
        {"strtod", after_strtod},
        {"sscanf_of_float", after_sscanf_of_float},
        {"tables", after_tables},
        {"vector_sum", after_vector_sum},
        {"vector_bytes", after_vector_bytes},
    };
    for (size_t i = 0; argc == 2 && i < sizeof gates / sizeof *gates; i++) {
        if (strcmp(argv[1], gates[i].name) != 0)
            continue;
        if (gates[i].passes != after_fscanf && read(STDIN_FILENO, input.text, sizeof input.text - 1) < 0)
            return 1;
        if (gates[i].passes())
            goal("opened");
        return 0;
    }
    return 2;
}
