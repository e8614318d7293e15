/* Two ways to read an instruction without running it. */
#pragma once

#include <capstone.h>

#include "engine/arch/arch.h"

/* Opened by its first use. */
typedef struct {
    cs_arch arch;
    cs_mode mode;
    csh handle;
    cs_insn *instruction;
} Disassembler;

/* Valid until the next call. NULL if the bytes are no instruction. */
const cs_insn *disassembler_run(Disassembler *disassembler, const uint8_t *code, size_t size, uint64_t address);

/* These ask the lifter, so that they agree with it on what is a branch, a select or a half. */
bool decode_by_lifting(const Arch *arch, const uint8_t *code, size_t size, uint64_t address, Decoded *decoded);
bool decode_in_mode(const Arch *arch, const uint8_t *code, size_t size, uint64_t address, unsigned mode,
                    Decoded *decoded);
