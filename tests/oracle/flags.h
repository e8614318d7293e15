/* Which flags an x86-64 instruction leaves undefined, by the CPU manuals. */
#pragma once

#include <capstone.h>

enum { CF = 1, PF = 4, AF = 0x10, ZF = 0x40, SF = 0x80, DF = 0x400, OF = 0x800 };

static inline unsigned undefined_by_shift(const cs_insn *instruction)
{
    const cs_x86 *detail = &instruction->detail->x86;
    const cs_x86_op *count = &detail->operands[detail->op_count - 1];
    return detail->op_count == 1 || (count->type == X86_OP_IMM && count->imm == 1) ? 0 : OF;
}

static inline unsigned undefined_flags(const cs_insn *instruction)
{
    switch (instruction->id) {
    case X86_INS_AND:
    case X86_INS_OR:
    case X86_INS_XOR:
    case X86_INS_TEST:
        return AF;
    case X86_INS_SHL:
    case X86_INS_SAL:
    case X86_INS_SHR:
        /* The count may exceed a narrow operand. */
        return AF | undefined_by_shift(instruction) | (instruction->detail->x86.operands[0].size < 4 ? CF : 0);
    case X86_INS_SAR:
    case X86_INS_SHLD:
    case X86_INS_SHRD:
        return AF | undefined_by_shift(instruction);
    case X86_INS_ROL:
    case X86_INS_ROR:
    case X86_INS_RCL:
    case X86_INS_RCR:
        return undefined_by_shift(instruction);
    case X86_INS_MUL:
    case X86_INS_IMUL:
        return SF | ZF | AF | PF;
    case X86_INS_DIV:
    case X86_INS_IDIV:
        return CF | OF | SF | ZF | AF | PF;
    case X86_INS_BSF:
    case X86_INS_BSR:
        return CF | OF | SF | AF | PF;
    case X86_INS_TZCNT:
    case X86_INS_LZCNT:
    case X86_INS_BT:
    case X86_INS_BTS:
    case X86_INS_BTR:
    case X86_INS_BTC:
        return OF | SF | AF | PF;
    case X86_INS_ANDN:
    case X86_INS_BLSI:
    case X86_INS_BLSMSK:
    case X86_INS_BLSR:
    case X86_INS_BZHI:
        return AF | PF;
    case X86_INS_BEXTR:
        return AF | SF | PF;
    default:
        return 0;
    }
}
