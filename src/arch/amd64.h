/* The parts of arch_amd64. */
#pragma once

#include <libvex_guest_amd64.h>
#include <stddef.h>

#include "arch/arch.h"

#define AMD64(name) ((unsigned)offsetof(VexGuestAMD64State, guest_##name))

unsigned amd64_find_helper(const char *name);
Value amd64_helper(Graph *graph, unsigned helper, const Value *arguments);

bool amd64_read_registers(pid_t thread, uint8_t *state);
bool amd64_write_registers(pid_t thread, const uint8_t *state);
bool amd64_read_register(pid_t thread, unsigned offset, uint64_t *bits);
bool amd64_write_register(pid_t thread, unsigned offset, uint64_t bits);

/* amd64_force.c */
bool amd64_selects(const uint8_t *code);
bool amd64_select_holds(pid_t thread, const uint8_t *code);
void amd64_force(uint8_t *code, unsigned length, bool holds);
