/* AFL++'s persistent mode, with inputs in shared memory. Only its compilers define these macros. */
#include <unistd.h>

#include "goal.h"

#ifdef __AFL_FUZZ_TESTCASE_BUF
__AFL_FUZZ_INIT();

int main(void)
{
    __AFL_INIT();
    const uint8_t *data = __AFL_FUZZ_TESTCASE_BUF;
    while (__AFL_LOOP(1000))
        LLVMFuzzerTestOneInput(data, __AFL_FUZZ_TESTCASE_LEN);
    return 0;
}
#endif
