/* A program or library that a target has loaded. Addresses are the file's own, as objdump shows them, but
 * for the bits that arch_code_address() clears. */
#pragma once

#include <elfutils/libdw.h>

#include "engine/arch/arch.h"

/* A module's number and an address in it: the same in every run. 0 is code that no file holds. */
typedef uint64_t Place;

typedef struct {
    uint64_t address, size;
    const char *name;
} Symbol;

typedef struct {
    char *path;
    unsigned number;            /* from 1 */
    const Arch *arch;           /* NULL for an architecture that aafl cannot trace */
    uint64_t first_page;        /* the address at which the file's start is loaded */
    bool is_runtime;            /* the C or C++ library, the loader or a sanitizer */
    bool is_stripped_static;    /* it is linked statically and has no symbols */
    uint64_t libc_start;        /* the code from here on is the C library's; UINT64_MAX if none is known to be */
    GArray *functions;          /* of Symbol, by address */
    GArray *slots;              /* of Symbol: where the loader stores the address of each function that it resolves */
    GArray *nameless_slots;     /* of uint64_t: the same, for functions picked at run time that have no symbol */
    uint64_t cxx_runtime_start; /* of a static C++ library; else UINT64_MAX */

    GMappedFile *file;
    Elf *elf;
    GArray *segments;
    Dwarf *dwarf;
    char *hash;
} Module;

typedef struct {
    GPtrArray *list;
    GHashTable *by_path;
} Modules;

Modules *modules_new(void);
void modules_free(Modules *modules);
/* Borrowed. NULL if the path is no ELF file. */
Module *modules_open(Modules *modules, const char *path);
/* NULL for place 0. */
Module *modules_at(const Modules *modules, Place place);

static inline Place place_in(const Module *module, uint64_t address)
{
    return (Place)module->number << 48 | (address & width_mask(48));
}

static inline uint64_t place_address(Place place)
{
    return place & width_mask(48);
}

/* Stands for the destination of a conditional move or set, which has none. */
static inline Place select_side(Place select, bool holds)
{
    return select + 1 + holds;
}

/* SHA-256 of the file, in hex. */
const char *module_hash(Module *module);
/* The address of the executable code at this offset of the file. */
bool module_code_address(const Module *module, uint64_t file_offset, uint64_t *address);
/* The executable bytes from the address on; NULL if there are none. */
const uint8_t *module_code(const Module *module, uint64_t address, size_t *size);
/* Returns false if there is no instruction at the address. */
bool module_decode(const Module *module, uint64_t address, Decoded *decoded);
bool module_has_code_between(const Module *module, uint64_t start, uint64_t end);
/* The address as objdump shows it. */
uint64_t module_shown_address(const Module *module, uint64_t address);
/* The path of the module's dynamic loader; NULL if it names none. */
const char *module_interpreter(const Module *module);
const Symbol *module_function(const Module *module, uint64_t address);
/* The Symbol that holds the address, in an array that compare_symbols() has sorted; NULL for none. */
const Symbol *symbols_find(const GArray *symbols, uint64_t address);
int compare_symbols(gconstpointer a, gconstpointer b);
/* Whether the code is the compiler's or fuzzer's rather than the user's. */
bool module_is_runtime_at(const Module *module, uint64_t address);
