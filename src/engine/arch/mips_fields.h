/* What the lifters of MIPS's integer and floating-point instructions share. */
#pragma once

#include "engine/arch/mips.h"

typedef struct {
    Emitter *e;
    uint32_t word;
    unsigned opcode, rs, rt, rd, shift, function;
    bool in_slot;
} Fields;

static inline Slot number(const Fields *f, uint64_t bits)
{
    return emit_constant(f->e, bits, 32);
}

static inline Slot get(const Fields *f, unsigned index)
{
    return index ? emit_get(f->e, MIPS_R(index), 32) : number(f, 0);
}

static inline void put(const Fields *f, unsigned index, Slot value)
{
    if (index)
        emit_put(f->e, MIPS_R(index), slot_width(f->e, value) < 32 ? emit_op(f->e, OP_ZEXT, 32, value, 0) : value);
}

static inline Slot immediate(const Fields *f)
{
    return number(f, (uint64_t)as_signed(f->word & 0xFFFF, 16));
}

/* mips_float.c: false if the instruction is not of the floating-point unit. */
bool mips_lift_float(const Fields *f);
/* Whether the condition code in the field has the value that the field asks for. */
Slot mips_float_condition(const Fields *f, unsigned field);
