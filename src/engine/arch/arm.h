/* The parts of arch_arm. The address of a Thumb instruction is odd, as in symbols and return addresses. */
#pragma once

#include "engine/arch/arm_flags.h"
#include "engine/arch/byte_order.h"
#include "engine/arch/emit_ops.h"

#define ARM_R(number) (8u + 8u * (number))

enum {
    ARM_FLAGS = ARM_R(16), /* four words */
    ARM_SATURATED = ARM_FLAGS + 4 * 8,
    ARM_GE = ARM_SATURATED + 8,  /* four words */
    ARM_IT = ARM_GE + 4 * 8,     /* ITSTATE: the condition of this Thumb instruction, and of up to three more */
    ARM_IT_OF_HALF = ARM_IT + 8, /* what that was before an instruction's first half */
    ARM_THREAD = ARM_IT_OF_HALF + 8,
    ARM_FPSCR = ARM_THREAD + 8,
    ARM_D = ARM_FPSCR + 8,
    ARM_STATE_BYTES = ARM_D + 32 * 8,
};

static inline unsigned thumb_halfword(const uint8_t *code)
{
    return (unsigned)bytes_get(code, 2, false);
}

static inline unsigned thumb_length(const uint8_t *code)
{
    return thumb_halfword(code) >= 0xE800 ? 4 : 2;
}

static inline bool thumb_is_it(const uint8_t *code)
{
    return code[1] == 0xBF && code[0] & 15;
}

/* ITSTATE for the next instruction. */
static inline unsigned it_advanced(unsigned it)
{
    return it & 7 ? (it & 0xE0) | (it << 1 & 0x1F) : 0;
}

static inline unsigned arm_condition(const uint8_t *code, bool thumb, unsigned it)
{
    return thumb && !it ? ARM_ALWAYS : MIN((thumb ? it : code[3]) >> 4, ARM_ALWAYS);
}

void arm_lift(Emitter *emitter, const uint8_t *bytes, uint64_t address, unsigned it);

/* arm_patch.c: ITSTATE at a Thumb instruction, from the code before it; 0 outside a block. */
unsigned thumb_it_state(const uint8_t *code);
void arm_patch(uint8_t *code, uint64_t address, const Decoded *decoded, bool holds);
