#include "engine/arch/arch.h"

#include <capstone.h>

const Arch *arch_for(const Processor *processor)
{
    static const Arch *const all[PROCESSOR_COUNT] = {
        [PROCESSOR_X86_64] = &arch_amd64,
        [PROCESSOR_X86] = &arch_x86,
        [PROCESSOR_ARM64] = &arch_arm64,
        [PROCESSOR_ARM32] = &arch_arm,
        [PROCESSOR_PPC32] = &arch_ppc,
        [PROCESSOR_MIPS32_BIG] = &arch_mips_big,
        [PROCESSOR_MIPS32_LITTLE] = &arch_mips_little,
    };
    return processor ? all[processor - processors] : NULL;
}

char *arch_disassemble(const Arch *arch, const uint8_t *code, size_t size, uint64_t address, unsigned *length)
{
    const cs_insn *instruction = arch->disassemble(code, size, address & ~ARCH_SECOND_HALF);
    if (!instruction)
        return NULL;
    *length = instruction->size;
    return g_strchomp(g_strdup_printf("%s %s", instruction->mnemonic, instruction->op_str));
}
