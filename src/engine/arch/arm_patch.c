#include "engine/arch/arm.h"

enum { MAX_BLOCK_BYTES = 14, THUMB_NOP = 0xBF00, THUMB_BRANCH = 0xE000 };

#define ARM_NOP 0xE1A00000u
#define THUMB_WIDE_NOP 0x8000F3AFu

/* The second half of a wide instruction follows an odd number of halfwords that look like first halves. */
static bool starts_instruction(const uint8_t *code, const uint8_t *earliest)
{
    bool starts = true;
    for (; code - 2 >= earliest && thumb_length(code - 2) == 4; code -= 2)
        starts = !starts;
    return starts;
}

/* How many bytes before the instruction its IT lies, with ITSTATE at the instruction; 0 if it is in no block. */
static unsigned find_it(const uint8_t *code, unsigned *it)
{
    for (unsigned back = 2; back <= MAX_BLOCK_BYTES; back += 2) {
        const uint8_t *at = code - back;
        if (!thumb_is_it(at) || !starts_instruction(at, code - ARCH_LOOK_BACK_BYTES))
            continue;
        for (*it = at[0], at += 2; at < code; at += thumb_length(at))
            *it = it_advanced(*it);
        if (at == code && *it)
            return back;
    }
    return *it = 0;
}

unsigned thumb_it_state(const uint8_t *code)
{
    unsigned it;
    find_it(code, &it);
    return it;
}

static void thumb_erase(uint8_t *code)
{
    bytes_set(code, thumb_length(code), false, thumb_length(code) == 4 ? THUMB_WIDE_NOP : THUMB_NOP);
}

/* The IT block remains, since its instructions would set the flags outside one. */
static void patch_block(uint8_t *start, unsigned wanted)
{
    unsigned it = start[0];
    start[0] = (uint8_t)(ARM_ALWAYS << 4 | (it & (0 - it)));
    for (uint8_t *code = start + 2; it; it = it_advanced(it), code += thumb_length(code)) {
        if (it >> 4 != wanted)
            thumb_erase(code);
    }
}

static void patch_thumb_branch(uint8_t *code, uint64_t distance)
{
    if (thumb_length(code) == 2) {
        bytes_set(code, 2, false, THUMB_BRANCH | bit_field(distance, 1, 11));
        return;
    }
    /* Within the reach of a conditional branch, both bits that extend it are ones. */
    bytes_set(code, 2, false, 0xF000 | bit_field(distance, 12, 11));
    bytes_set(code + 2, 2, false, 0xB800 | bit_field(distance, 1, 11));
}

void arm_patch(uint8_t *code, uint64_t address, const Decoded *decoded, bool holds)
{
    if (address % 2 == 0) {
        uint32_t always = (uint32_t)ARM_ALWAYS << 28 | bit_field(bytes_get(code, 4, false), 0, 28);
        bytes_set(code, 4, false, holds ? always : ARM_NOP);
        return;
    }
    unsigned it, back = find_it(code, &it);
    if (back && it >> 4 != ARM_ALWAYS) /* else the block was patched already */
        patch_block(code - back, it >> 4 ^ !holds);
    else if (!back && holds)
        patch_thumb_branch(code, decoded->target - address - 4);
    else if (!back)
        thumb_erase(code);
}
