/* Patched binaries: private copies of a program or library in which checksum guards are bypassed. */
#pragma once

#include "engine/elf/elf_module.h"

/* `bypassed` maps the Place of each guard to that of its destination. */
bool module_has_bypassed(const Module *module, GHashTable *bypassed);
bool module_write_patched(const Module *module, GHashTable *bypassed, const char *path, GError **error);

typedef bool (*PatchFunc)(uint64_t address, uint8_t byte, void *data);
/* Gives `func` each byte that bypassing one guard changes, for patching a running process. */
bool module_patch_bytes(const Module *module, Place guard, Place destination, PatchFunc func, void *data);
