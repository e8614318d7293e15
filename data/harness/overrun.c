/*
 * Linked with a harness that aafl did not generate. When the library overruns memory, this tells whether that memory
 * ends in a zero: only if it does not can the harness have passed an unterminated text. It is both C and C++.
 */
#ifdef __has_feature
#if __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>

#define RED_ZONE_BYTES 16
#define NEVER_WRITTEN 0xBE /* what AddressSanitizer fills a new block with */

#ifdef __cplusplus
extern "C" void __asan_on_error(void);
#endif
/* The sanitizer holds its locks here, so only the shadow memory can be asked where the block ends. */
__attribute__((no_sanitize("address"))) void __asan_on_error(void)
{
    const unsigned char *last = (const unsigned char *)__asan_get_report_address();
    const char *kind = __asan_get_report_description();
    if (__builtin_strncmp(kind, "heap-buffer", 11) != 0 && !__builtin_strstr(kind, "stack-buffer"))
        return;
    for (int steps = 0; steps < RED_ZONE_BYTES && __asan_address_is_poisoned(last); steps++)
        last--;
    while (!__asan_address_is_poisoned(last) && *last == NEVER_WRITTEN)
        last--;
    if (!__asan_address_is_poisoned(last) && *last == 0)
        __sanitizer_report_error_summary("aafl: the memory before that address ends in a zero");
}
#endif
#endif
typedef int aafl_overrun_check; /* C forbids an empty file. */
