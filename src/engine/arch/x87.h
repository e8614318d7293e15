/* The x87 unit of x86 and x86-64, mirrored as a stack of doubles. */
#pragma once

#include "engine/arch/amd64_state.h"
#include "engine/arch/emit_ops.h"

enum { X87_FIRST_OPCODE = 0xD8, X87_REGISTER_FORMS = 0xC0 };
/* The bits of the status word and of the flags that are not followed: all but the result of a comparison. */
enum { X87_STATUS_SLACK = 0x3AFF, X87_FLAGS_SLACK = 0x890 };

/* For an instruction with an operand in memory, `operand` is its address. For fcmov, it is the condition. */
void x87_lift(Emitter *emitter, unsigned opcode, unsigned modrm, Slot operand);
/* The condition code of the setcc that tests what this fcmov does; -1 for any other instruction. */
int x87_move_condition(unsigned opcode, unsigned modrm);
bool x87_is_mirror(unsigned offset);
/* Replaces each estimate in the state that is far from the real register, given the start of an FXSAVE area. */
void x87_correct_mirror(uint8_t *state, const uint8_t *saved);
