/* The x87 unit of 32-bit x86, mirrored as a stack of doubles. */
#pragma once

#include "engine/arch/amd64.h"

enum { X87_FIRST_OPCODE = 0xD8, X87_REGISTER_FORMS = 0xC0 };
/* The bits of the status word and of the flags that are not followed: all but the result of a comparison. */
enum { X87_STATUS_SLACK = 0x3AFF, X87_FLAGS_SLACK = 0x890 };

/* For an instruction with an operand in memory, `operand` is its address. For fcmov, it is the condition. */
void x87_lift(Emitter *emitter, unsigned opcode, unsigned modrm, Slot operand);
/* The condition code of the setcc that tests what this fcmov does; -1 for any other instruction. */
int x87_move_condition(unsigned opcode, unsigned modrm);
bool x87_is_mirror(unsigned offset);
