/* Builds the micro-operations of one instruction. */
#pragma once

#include <libvex_ir.h>

#include "engine/arch/micro_ops.h"

/* A value of libVEX's IR: one slot, or the 64-bit parts of a wider value from the lowest up. */
typedef struct {
    Slot part[4];
    unsigned count;
} Parts;

/* Arch.lift() appends to the micro-operations, and sets the head's length, flow and handling. */
struct Emitter {
    Lifter *lifter;
    GArray *micros;
    Code *head;
    Slot next; /* where the instruction goes at its end; 0 for the following one */
    Slot next_temporary;
    bool unsupported;
    bool ties_away; /* it rounds halves away from zero, whatever libVEX says */
};

static inline Parts one_part(Slot slot)
{
    return (Parts){{slot}, 1};
}

unsigned slot_width(const Emitter *emitter, Slot slot);
/* Whether the slot is a constant with these bits. */
bool slot_is(const Emitter *emitter, Slot slot, uint64_t bits);
/* Drops all that was emitted, and forgets all of the head but its length. */
void emit_start_over(Emitter *emitter);
Slot emit_constant(Emitter *emitter, uint64_t bits, unsigned width);
/* Appends the operation and, if it has a width, gives it a new slot for its result. */
Slot emit(Emitter *emitter, Micro micro);

Slot emit_get(Emitter *emitter, unsigned offset, unsigned width);
void emit_put(Emitter *emitter, unsigned offset, Slot value);
Slot emit_load(Emitter *emitter, Slot address, unsigned width);
void emit_store(Emitter *emitter, Slot address, Slot value);
/* A conditional branch, which must be the instruction's last operation. */
void emit_branch(Emitter *emitter, Slot condition, uint64_t target);
/* Marks the condition of a conditional move or set, and gives the one to use. */
Slot emit_select(Emitter *emitter, Slot condition);
/* Calls `function` on concrete values, and Arch.helper() with `number` on others. */
Slot emit_helper(Emitter *emitter, unsigned number, uintptr_t function, const Slot *arguments, unsigned count,
                 unsigned width);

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
bool lower_vector(Emitter *emitter, IROp op, const Parts *args, unsigned result_width, Parts *result);
