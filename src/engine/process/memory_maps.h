/* A process's address space. */
#pragma once

#include "engine/process/launcher.h"

struct Mapping {
    uint64_t start, end;
    bool readable, writable, executable;
    uint64_t shared_inode, offset; /* of a shared mapping, even of an anonymous one; else 0 */
    Module *module;                /* for executable parts of ELF files */
    uint64_t bias;                 /* run-time address minus the module's own */
};

/* A GArray of Mapping in rising order; empty if the process is gone. */
GArray *maps_read(pid_t process, const Launcher *launcher);
/* Adds the modules' code in `maps` to `code`, where it replaces only what it overlaps. */
void maps_collect_code(GArray *code, const GArray *maps);
const Mapping *maps_find(const GArray *maps, uint64_t address);

Place maps_place(const GArray *maps, uint64_t address);
/* 0 if the place's module is not loaded. */
uint64_t maps_address(const GArray *maps, Place place);
