/* The processors that aafl traces, and which of them a program is for. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum processor_id {
    PROCESSOR_X86_64,
    PROCESSOR_X86,
    PROCESSOR_ARM64,
    PROCESSOR_ARM32,
    PROCESSOR_PPC32,
    PROCESSOR_MIPS32_BIG,
    PROCESSOR_MIPS32_LITTLE,
    PROCESSOR_COUNT,
};

typedef struct {
    const char *name; /* as TARGET_ARCHITECTURE spells it */
    const char *emulator;
    unsigned elf_machine, word_bytes;
    bool big_endian;
} Processor;

extern const Processor processors[PROCESSOR_COUNT];

/* The one that is traced without an emulator; NULL on a host that has none. */
const Processor *processor_native(void);
/* NULL if the bytes are no ELF file, or one for a processor that aafl cannot trace. */
const Processor *processor_of_image(const void *bytes, size_t size);
/* The same for a file. Only an unsupported processor sets the error, which names it. */
const Processor *processor_of_program(const char *path, GError **error);
/* In any case of letters. A usage error, which blames `origin`, if there is none. */
const Processor *processor_named(const char *name, const char *origin, GError **error);
