/* A libFuzzer-style target with one check that only CmpLog passes. With -DCALM, the CmpLog build's, it has no crash. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static volatile int passed;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint64_t word;
    if (size < sizeof word)
        return 0;
    memcpy(&word, data, sizeof word);
    if (word == 0x0ddba11ca11ab1e5) {
        passed = 1;
#ifndef CALM
        abort();
#endif
    }
    return 0;
}
