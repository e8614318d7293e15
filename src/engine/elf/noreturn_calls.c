#include "engine/elf/noreturn_calls.h"

#include "common/base/text.h"
#include "engine/elf/imports.h"

#define NORETURN_NAME                                                                                                  \
    "\\A(abort|_?exit|_Exit|quick_exit|v?errx?|(_|sig)?longjmp|__longjmp_chk|pthread_exit|__assert\\w*|"               \
    "__stack_chk_fail|__asan_report_\\w+|__cxa_(re)?throw|_Unwind_Resume|_ZSt\\d+(__throw_|terminate)\\w+)\\z"

enum { LONGEST_SEARCHED_FUNCTION = 1024 };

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
    return text_matches(function ? function->name : import_of_stub(module, address), NORETURN_NAME) ||
           (function && function->size <= LONGEST_SEARCHED_FUNCTION && !may_return(module, function));
}
