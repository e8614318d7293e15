/* The parts of arch_mips_big and arch_mips_little. A branch and its delay slot count as one instruction. */
#pragma once

#include "arch/emit.h"

#define MIPS_R(number) (8u + 8u * (number))

enum { MIPS_LO = MIPS_R(32), MIPS_HI = MIPS_LO + 8, MIPS_PC = MIPS_HI + 8, MIPS_THREAD = MIPS_PC + 8 };
enum { MIPS_RA = 31, MIPS_MOVZ = 10, MIPS_MOVN = 11 };

void mips_lift(Emitter *emitter, const uint8_t *bytes, uint64_t address, unsigned mode);
/* Whether it is a branch whose delay slot runs only if it is taken. */
bool mips_is_likely(uint32_t word);
