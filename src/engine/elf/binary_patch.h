/* Private copies of a program or library in which some branches always go one way. */
#pragma once

#include "engine/elf/elf_module.h"

/* `forced` maps the Place of each branch to that of its destination. */
bool module_has_forced(const Module *module, GHashTable *forced);
bool module_write_forced(const Module *module, GHashTable *forced, const char *path, GError **error);
