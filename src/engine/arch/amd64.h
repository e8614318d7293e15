/* The parts of arch_amd64, most of which arch_x86 shares. */
#pragma once

#include "engine/arch/amd64_state.h"
#include "engine/arch/vex.h"

#define AMD64_TUNABLES                                                                                                 \
    "glibc.cpu.hwcaps=-AVX512F,-AVX512CD,-AVX512BW,-AVX512DQ,-AVX512VL,-SSE4_2,-RTM"                                   \
    ":glibc.cpu.x86_rep_movsb_threshold=0x7fffffff:glibc.cpu.x86_rep_stosb_threshold=0x7fffffff"

void amd64_lift(Emitter *emitter, const uint8_t *bytes, uint64_t address, unsigned mode);

/* These convert between a state and RFLAGS. The bits that user code cannot set stay as in `old`. */
void amd64_set_flags(uint8_t *state, uint64_t flags);
uint64_t amd64_flags(const uint8_t *state, uint64_t old);

unsigned amd64_find_helper(const char *name);
Value amd64_helper(Graph *graph, unsigned helper, const Value *arguments);

bool amd64_read_registers(pid_t thread, uint8_t *state);
bool amd64_write_registers(pid_t thread, const uint8_t *state);
bool amd64_read_register(pid_t thread, unsigned offset, uint64_t *bits);
bool amd64_write_register(pid_t thread, unsigned offset, uint64_t bits);

/* amd64_patch.c */
bool amd64_selects(const uint8_t *code);
bool amd64_holds(const uint8_t *state, const uint8_t *code);
void amd64_patch(uint8_t *code, uint64_t address, const Decoded *decoded, bool holds);
