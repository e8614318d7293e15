/* The parts of arch_mips_big and arch_mips_little. A branch and its delay slot count as one instruction. */
#pragma once

#include "engine/arch/emit_ops.h"

#define MIPS_R(number) (8u + 8u * (number))

enum { MIPS_LO = MIPS_R(32), MIPS_HI = MIPS_LO + 8, MIPS_PC = MIPS_HI + 8, MIPS_THREAD = MIPS_PC + 8 };
/* Mirrors: 32 single floats, of which each pair is a double, and a byte for each condition code. */
enum { MIPS_FLOATS = MIPS_THREAD + 8, MIPS_CONDITIONS = MIPS_FLOATS + 4 * 32 };
enum { MIPS_RA = 31, MIPS_MOVZ = 10, MIPS_MOVN = 11 };

void mips_lift(Emitter *emitter, const uint8_t *bytes, uint64_t address, unsigned mode);
/* Whether the instruction is a branch whose delay slot runs only if it is taken. */
bool mips_is_likely(uint32_t word);
