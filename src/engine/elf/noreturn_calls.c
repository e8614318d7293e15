#include "engine/elf/noreturn_calls.h"

#include <string.h>

#include "common/base/text.h"
#include "engine/arch/byte_order.h"

#define NORETURN_NAME                                                                                                  \
    "\\A(abort|_?exit|_Exit|quick_exit|v?errx?|(_|sig)?longjmp|__longjmp_chk|pthread_exit|__assert\\w*|"               \
    "__stack_chk_fail|__asan_report_\\w+|__cxa_(re)?throw|_Unwind_Resume|_ZSt\\d+(__throw_|terminate)\\w+)\\z"

enum { LONGEST_SEARCHED_FUNCTION = 1024 };

/* A stub of x86-64's PLT jumps through the slot of an import. NULL for any other code. */
static const char *imported_name(const Module *module, uint64_t address)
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
    for (unsigned i = 0; i < module->slots->len; i++)
        if (g_array_index(module->slots, Symbol, i).address == slot)
            return g_array_index(module->slots, Symbol, i).name;
    return NULL;
}

/* A jump out of the function may be a tail call. */
static bool may_return(const Module *module, const Symbol *function)
{
    Decoded decoded = {0};
    for (uint64_t offset = 0; offset < function->size; offset += decoded.length) {
        if (!module_decode(module, function->address + offset, &decoded) || decoded.flow == FLOW_RETURN ||
            ((decoded.flow == FLOW_JUMP || decoded.flow == FLOW_BRANCH) &&
             decoded.target - function->address >= function->size))
            return true;
    }
    return false;
}

bool function_never_returns(const Module *module, uint64_t address)
{
    const Symbol *function = module_function(module, address);
    return text_matches(function ? function->name : imported_name(module, address), NORETURN_NAME) ||
           (function && function->size <= LONGEST_SEARCHED_FUNCTION && !may_return(module, function));
}
