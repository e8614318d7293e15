/* Has libVEX lift an instruction, and turns its IR into micro-operations. */
#pragma once

#include <libvex.h>

#include "engine/arch/emit_ops.h"

#define VEX_IGNORED UINT_MAX

typedef struct {
    VexArch arch;
    unsigned capabilities;
    /* Our register for one of libVEX's; 0 if there is none, VEX_IGNORED if writing it means nothing. Without this
     * function the state is libVEX's own. */
    unsigned (*our_register)(unsigned offset, unsigned width);
    /* The number that Arch.helper() knows a pure helper by; 0 if none. May be NULL. */
    unsigned (*find_helper)(const char *name);
    /* Whether the instruction is a select, whose condition a helper computes. May be NULL. */
    bool (*selects)(const uint8_t *code);
    /* One of libVEX's 32-bit registers whose content is known; an offset of 0 for none. */
    unsigned known_offset, known_bits;
} VexGuest;

void vex_lift(Emitter *emitter, const VexGuest *guest, const uint8_t *bytes, uint64_t address);
