/* Gates on the crc32 and pclmulqdq instructions and on AVX2 lanes.
 * Build: cc -O2 -I.. simd_checks.c ../driver.c -mavx2 -mpclmul. Input: file. */
#include <immintrin.h>
#include <string.h>

#include "goal.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint64_t first, second;
    if (size < 48)
        return 0;
    memcpy(&first, data, 8);
    memcpy(&second, data + 8, 8);
    if (_mm_crc32_u64(0xFFFFFFFF, first) == 0x96633BE6)
        goal("crc32");
    __m128i product = _mm_clmulepi64_si128(_mm_cvtsi64_si128((long long)second), _mm_cvtsi64_si128(0x1DB710641), 0);
    if ((uint64_t)_mm_cvtsi128_si64(product) == 0xB9660BE9D31A6B20)
        goal("clmul");
    static const uint32_t wanted[8] = {0x972FC969, 0xA73BD16D, 0xB747D971, 0xC753E175,
                                       0xD75FE979, 0xE76BF17D, 0xF777F981, 0x07840185};
    __m256i lanes = _mm256_mullo_epi32(_mm256_loadu_si256((const __m256i *)(data + 16)), _mm256_set1_epi32(0x01010101));
    lanes = _mm256_add_epi32(lanes, _mm256_set1_epi32(5));
    if (_mm256_movemask_epi8(_mm256_cmpeq_epi32(lanes, _mm256_loadu_si256((const __m256i *)wanted))) == -1)
        goal("avx2");
    return 0;
}
