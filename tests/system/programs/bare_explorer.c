/* The explorer's helpers and mutator without a library. With FAILING, the input "!" crashes before that allocation. */
#include "../../../data/harness/mutator.c" /* NOLINT(bugprone-suspicious-include) */

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    return mutate_input(&(FuzzMutator){LLVMFuzzerMutate, 3}, data, size, most, seed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *failing = getenv("FAILING");
    if (size == 1 && *data == '!' && failing) {
        limit_allocations(&(FuzzScript){.failing = (int)strtol(failing, NULL, 10)});
        abort();
    }
    return 0;
}
