/* The addresses that a module's code and data hold, by which a call through a pointer can be followed. */
#pragma once

#include "engine/elf/elf_module.h"

typedef struct {
    uint64_t slot, value;
} StoredPointer;

typedef struct {
    GArray *objects;  /* of Symbol, by address: the variables, tables and vtables */
    GArray *pointers; /* of StoredPointer: those that the file's data starts with */
    bool is_fixed;    /* the module is not position-independent */
} CodePointers;

CodePointers code_pointers_read(const Module *module);
void code_pointers_clear(CodePointers *pointers);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CodePointers, code_pointers_clear)

/* The start of the object that holds the address; the address itself if no symbol does. */
uint64_t code_pointers_object(const CodePointers *pointers, uint64_t address);

/* Whether code_pointers_operand() understands the module's instructions. */
bool code_pointers_can_decode(const Module *module);
/* The address that an instruction seems to take or load from; else 0. */
uint64_t code_pointers_operand(const CodePointers *pointers, const Module *module, uint64_t address, unsigned length);
