#include "engine/arch/arch.h"

#include <capstone.h>

const Arch *arch_for(const Architecture *architecture)
{
    static const Arch *const all[ARCHITECTURE_COUNT] = {
        [ARCHITECTURE_X86_64] = &arch_amd64,
        [ARCHITECTURE_X86] = &arch_x86,
        [ARCHITECTURE_ARM64] = &arch_arm64,
        [ARCHITECTURE_ARM32] = &arch_arm,
        [ARCHITECTURE_PPC32] = &arch_ppc,
        [ARCHITECTURE_MIPS32_BIG] = &arch_mips_big,
        [ARCHITECTURE_MIPS32_LITTLE] = &arch_mips_little,
    };
    return architecture ? all[architecture - architectures] : NULL;
}

StateWords arch_words_with_role(const Arch *arch, enum register_role role)
{
    StateWords words = {0};
    for (unsigned offset = 0; offset < arch->state_bytes; offset += 8) {
        if (arch->role(offset) == role)
            words.offsets[words.count++] = (uint16_t)offset;
    }
    return words;
}

char *arch_disassemble(const Arch *arch, const uint8_t *code, size_t size, uint64_t address, unsigned *length)
{
    const cs_insn *instruction = arch->disassemble(code, size, address & ~ARCH_SECOND_HALF);
    if (!instruction)
        return NULL;
    *length = instruction->size;
    return g_strchomp(g_strdup_printf("%s %s", instruction->mnemonic, instruction->op_str));
}
