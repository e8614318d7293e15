/* Builds the micro-operations of one instruction. */
#pragma once

#include <libvex_ir.h>

#include "arch/code.h"

/* A value of libVEX's IR: one slot, or the 64-bit parts of a wider value from the lowest up. */
typedef struct {
    Slot part[4];
    unsigned count;
} Parts;

typedef struct {
    Lifter *lifter;
    GArray *micros;
    Slot next_temporary;
    bool unsupported;
} Emitter;

static inline Parts one_part(Slot slot)
{
    return (Parts){{slot}, 1};
}

unsigned slot_width(const Emitter *emitter, Slot slot);
Slot emit_constant(Emitter *emitter, uint64_t bits, unsigned width);
/* Appends the operation and, if it has a width, gives it a new slot for its result. */
Slot emit(Emitter *emitter, Micro micro);

Slot emit_op(Emitter *emitter, enum op op, unsigned width, Slot a, Slot b);
/* One bit for a comparison, else the width of a. */
Slot emit_binary(Emitter *emitter, enum op op, Slot a, Slot b);
Slot emit_with_constant(Emitter *emitter, enum op op, Slot a, uint64_t bits);
Slot emit_not(Emitter *emitter, Slot a);
Slot emit_extract(Emitter *emitter, Slot a, unsigned lowest, unsigned width);
Slot emit_concat(Emitter *emitter, Slot high, Slot low);
Slot emit_ite(Emitter *emitter, Slot condition, Slot then, Slot otherwise);
/* Leaves the instruction to the process unless the slot is zero at run time. */
void emit_require_zero(Emitter *emitter, Slot slot);
/* The same, unless floats round to nearest. */
void emit_require_default_rounding(Emitter *emitter);

/* Each returns false for an operation that is not of its kind. */
bool lower_scalar(Emitter *emitter, IROp op, const Parts *args, unsigned result_width, Parts *result);
bool lower_vector(Emitter *emitter, IROp op, const Parts *args, Parts *result);
