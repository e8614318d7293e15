#include "common/config/architectures.h"

#include <elf.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/text.h"

#define ALL_NAMES "ARM32, ARM64, X86, X86_64, MIPS32 and PPC32"

const Architecture architectures[ARCHITECTURE_COUNT] = {
    [ARCHITECTURE_X86_64] = {"X86_64", "qemu-x86_64", EM_X86_64, 8, false},
    [ARCHITECTURE_X86] = {"X86", "qemu-i386", EM_386, 4, false},
    [ARCHITECTURE_ARM64] = {"ARM64", "qemu-aarch64", EM_AARCH64, 8, false},
    [ARCHITECTURE_ARM32] = {"ARM32", "qemu-arm", EM_ARM, 4, false},
    [ARCHITECTURE_PPC32] = {"PPC32", "qemu-ppc", EM_PPC, 4, true},
    [ARCHITECTURE_MIPS32_BIG] = {"MIPS32", "qemu-mips", EM_MIPS, 4, true},
    [ARCHITECTURE_MIPS32_LITTLE] = {"MIPS32", "qemu-mipsel", EM_MIPS, 4, false},
};

// clang-format off
static const char *const families[] = {
    [EM_X86_64] = "x86-64", [EM_386] = "x86", [EM_AARCH64] = "AArch64", [EM_ARM] = "ARM", [EM_PPC] = "PowerPC",
    [EM_PPC64] = "PowerPC", [EM_MIPS] = "MIPS", [EM_RISCV] = "RISC-V", [EM_S390] = "IBM Z", [EM_SPARC] = "SPARC",
    [EM_SPARC32PLUS] = "SPARC", [EM_SPARCV9] = "SPARC", [EM_68K] = "m68k", [EM_SH] = "SuperH",
    [EM_PARISC] = "PA-RISC", [EM_IA_64] = "Itanium", [EM_XTENSA] = "Xtensa", [EM_AVR] = "AVR",
    [EM_MICROBLAZE] = "MicroBlaze", [EM_LOONGARCH] = "LoongArch",
};
// clang-format on

typedef struct {
    Architecture kind;
    const char *variant; /* of a supported family, with other instructions or system calls; else NULL */
} Header;

static const char *mips_variant(uint32_t flags)
{
    enum { RELEASE_6 = 9, MIPS16 = 1 << 26, MICROMIPS = 1 << 25 };
    if (flags & (MIPS16 | MICROMIPS))
        return flags & MIPS16 ? " with MIPS16 code" : " with microMIPS code";
    return flags & EF_MIPS_ABI2 ? " with the n32 ABI" : flags >> 28 >= RELEASE_6 ? " release 6" : NULL;
}

static bool read_header(const void *bytes, size_t size, Header *header)
{
    Elf32_Ehdr elf; /* the machine lies at the same offset in both classes */
    if (size < sizeof elf || memcmp(bytes, ELFMAG, SELFMAG) != 0)
        return false;
    memcpy(&elf, bytes, sizeof elf);
    bool big = elf.e_ident[EI_DATA] == ELFDATA2MSB, wide = elf.e_ident[EI_CLASS] == ELFCLASS64;
    unsigned machine = big ? GUINT16_FROM_BE(elf.e_machine) : GUINT16_FROM_LE(elf.e_machine);
    *header = (Header){.kind = {.elf_machine = machine, .word_bytes = wide ? 8 : 4, .big_endian = big}};
    if (machine == EM_MIPS && !wide)
        header->variant = mips_variant(big ? GUINT32_FROM_BE(elf.e_flags) : GUINT32_FROM_LE(elf.e_flags));
    return true;
}

const Architecture *architecture_native(void)
{
#ifdef __x86_64__
    return &architectures[ARCHITECTURE_X86_64];
#else
    return NULL;
#endif
}

const Architecture *architecture_of_image(const void *bytes, size_t size)
{
    Header header;
    if (!read_header(bytes, size, &header) || header.variant)
        return NULL;
    for (const Architecture *known = architectures; known < architectures + ARCHITECTURE_COUNT; known++) {
        if (known->elf_machine == header.kind.elf_machine && known->word_bytes == header.kind.word_bytes &&
            known->big_endian == header.kind.big_endian)
            return known;
    }
    return NULL;
}

const Architecture *architecture_of_program(const char *path, GError **error)
{
    uint8_t bytes[sizeof(Elf32_Ehdr)];
    FILE *file = fopen(path, "rbe");
    size_t size = file ? fread(bytes, 1, sizeof bytes, file) : 0;
    if (file)
        fclose(file);
    const Architecture *architecture = architecture_of_image(bytes, size);
    Header header;
    if (architecture || !read_header(bytes, size, &header))
        return architecture;
    unsigned machine = header.kind.elf_machine;
    g_autofree char *numbered = g_strdup_printf("ELF machine %u", machine);
    fail_usage(error, "%s is for %u-bit %s-endian %s%s, which aafl cannot trace; it knows " ALL_NAMES, path,
               8 * header.kind.word_bytes, header.kind.big_endian ? "big" : "little",
               machine < G_N_ELEMENTS(families) && families[machine] ? families[machine] : numbered,
               header.variant ? header.variant : "");
    return NULL;
}

const Architecture *architecture_named(const char *name, const char *origin, GError **error)
{
    /* As uname, dpkg and cross compilers spell them. */
    static const char *const spellings[ARCHITECTURE_COUNT] = {
        [ARCHITECTURE_X86_64] = "(?i)\\A(x86[-_]64|amd64|x64)\\z",
        [ARCHITECTURE_X86] = "(?i)\\A(x86|i[3-6]86)\\z",
        [ARCHITECTURE_ARM64] = "(?i)\\A(arm64|aarch64)\\z",
        [ARCHITECTURE_ARM32] = "(?i)\\A(arm(32|el|hf|v[5-7]l?)?|thumb)\\z",
        [ARCHITECTURE_PPC32] = "(?i)\\A(ppc(32)?|powerpc)\\z",
        [ARCHITECTURE_MIPS32_BIG] = "(?i)\\Amips(32)?(el)?\\z",
    };
    for (unsigned i = 0; i < ARCHITECTURE_COUNT; i++) {
        if (spellings[i] && text_matches(name, spellings[i]))
            return &architectures[i];
    }
    fail_usage(error, "%s is \"%.80s\"; the choices are " ALL_NAMES, origin, name);
    return NULL;
}
