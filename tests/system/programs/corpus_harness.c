/* A harness with an equation that a fuzzer cannot guess, and behind it a second one that hides an overflow. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint32_t multiplier;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    multiplier = 0x9E3779B1;
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint32_t words[2];
    if (size < sizeof words)
        return 0;
    memcpy(words, data, sizeof words);
    if (words[0] * multiplier != 0x11223344)
        return 0;
    if (getenv("ROADBLOCK_REPORT"))
        puts("GOAL opened");
    if (words[1] * multiplier == 0x55667788)
        return data[size];
    return 0;
}

#ifdef STAND_IN
/* What honggfuzz links into a harness, as far as aafl depends on it. */
const char signature[] = "\x01_LIBHFUZZ_PERSISTENT_BINARY_SIGNATURE_\x02\xFF";
static volatile unsigned hits[256];

__attribute__((no_sanitize("coverage"))) void __sanitizer_cov_trace_pc_guard_init(uint32_t *start, uint32_t *stop)
{
}

__attribute__((no_sanitize("coverage"))) void __sanitizer_cov_trace_pc_guard(uint32_t *guard)
{
    hits[*guard % 256]++;
}

int main(int argc, char **argv)
{
    static uint8_t data[1 << 16];
    LLVMFuzzerInitialize(&argc, &argv);
    LLVMFuzzerTestOneInput(data, fread(data, 1, sizeof data, argc > 1 ? fopen(argv[argc - 1], "rb") : stdin));
    return 0;
}
#endif
