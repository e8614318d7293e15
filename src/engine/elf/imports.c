#include "engine/elf/imports.h"

#include <string.h>

#include "engine/arch/byte_order.h"

const char *import_in_slot(const Module *module, uint64_t address)
{
    for (unsigned i = 0; address && i < module->slots->len; i++)
        if (g_array_index(module->slots, Symbol, i).address == address)
            return g_array_index(module->slots, Symbol, i).name;
    return NULL;
}

const char *import_of_stub(const Module *module, uint64_t address)
{
    enum { JUMP_BYTES = 6, LONGEST_STUB = 11 };
    size_t size = 0;
    const uint8_t *code = module_code(module, address, &size), *jump = code;
    if (!code || size < LONGEST_STUB)
        return NULL;
    jump += memcmp(jump, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0; /* endbr64 */
    jump += *jump == 0xf2;                                    /* bnd */
    if (memcmp(jump, "\xff\x25", 2) != 0)
        return NULL;
    uint64_t slot =
        address + (uint64_t)(jump - code) + JUMP_BYTES + (uint64_t)as_signed(bytes_get(jump + 2, 4, false), 32);
    return import_in_slot(module, slot);
}
