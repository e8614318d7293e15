/* The architectures that aafl traces, and which of them a program is for. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum architecture_id {
    ARCHITECTURE_X86_64,
    ARCHITECTURE_X86,
    ARCHITECTURE_ARM64,
    ARCHITECTURE_ARM32,
    ARCHITECTURE_PPC32,
    ARCHITECTURE_MIPS32_BIG,
    ARCHITECTURE_MIPS32_LITTLE,
    ARCHITECTURE_COUNT,
};

typedef struct {
    const char *name; /* as TARGET_ARCHITECTURE spells it */
    const char *emulator;
    unsigned elf_machine, word_bytes;
    bool big_endian;
} Architecture;

extern const Architecture architectures[ARCHITECTURE_COUNT];

/* The architecture that is traced without an emulator; NULL on a host that has none. */
const Architecture *architecture_native(void);
/* NULL if the bytes are no ELF file, or one for an architecture that aafl cannot trace. */
const Architecture *architecture_of_image(const void *bytes, size_t size);
/* The same for a file. Only an unsupported architecture sets the error, which names it. */
const Architecture *architecture_of_program(const char *path, GError **error);
/* In any case of letters. A usage error, which blames `origin`, if there is none. */
const Architecture *architecture_named(const char *name, const char *origin, GError **error);
