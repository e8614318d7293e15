#include "engine/elf/basic_blocks.h"

#include <gelf.h>

#include "common/base/lists.h"
#include "engine/elf/line_table.h"
#include "engine/elf/source_functions.h"

enum { IS_INSTRUCTION = 1, IS_WANTED = 2 };
/* Decoding more takes longer than a job may. Such a module gets breakpoints only at its functions and statements. */
enum { MOST_DECODED_BYTES = 8 << 20 };

typedef struct {
    uint64_t start, size; /* of .text */
    uint8_t *marks;       /* for each of its bytes */
} Text;

static void mark(const Text *text, uint64_t address, uint8_t flags)
{
    if (address - text->start < text->size)
        text->marks[address - text->start] |= flags;
}

/* What follows bytes that are no instruction may be data, where a breakpoint would change the run. */
static void sweep(const Text *text, const Module *module, uint64_t address, uint64_t end)
{
    if (text->size > MOST_DECODED_BYTES) {
        for (uint64_t start = address; address < end; address++)
            mark(text, address, IS_INSTRUCTION | (address == start ? IS_WANTED : 0));
        return;
    }
    Decoded decoded;
    bool begins = true, falls_in = true;
    for (; address < end && module_decode(module, address, &decoded); address += decoded.length) {
        if (decoded.flow == FLOW_PADDING && !falls_in)
            continue;
        mark(text, address, IS_INSTRUCTION | (begins ? IS_WANTED : 0));
        if (decoded.flow == FLOW_BRANCH || decoded.flow == FLOW_JUMP || decoded.flow == FLOW_CALL)
            mark(text, decoded.target, IS_WANTED);
        begins = decoded.flow != FLOW_NEXT && decoded.flow != FLOW_PADDING;
        falls_in = decoded.flow != FLOW_JUMP && decoded.flow != FLOW_RETURN && decoded.flow != FLOW_STOP;
    }
}

static Text find_text(const Module *module, bool *has_symbols)
{
    Text text = {0};
    GElf_Shdr header;
    size_t names = 0, available = 0;
    elf_getshdrstrndx(module->elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(module->elf, section)) && gelf_getshdr(section, &header);) {
        *has_symbols |= header.sh_type == SHT_SYMTAB;
        if (g_strcmp0(elf_strptr(module->elf, names, header.sh_name), ".text") == 0 &&
            module_code(module, header.sh_addr, &available))
            text = (Text){.start = header.sh_addr, .size = MIN(header.sh_size, available)};
    }
    return text;
}

static void mark_source(const Text *text, Module *module)
{
    g_autoptr(LineTable) table = line_table_read(module);
    for (unsigned i = 0; i < table->statements->len; i++)
        mark(text, g_array_index(table->statements, Statement, i).address, IS_WANTED);
    g_autoptr(GPtrArray) functions = source_functions_of(module);
    each_of (const SourceFunction, function, functions)
        for (unsigned i = 0; i < function->places->len; i++)
            mark(text, place_address(g_array_index(function->places, Place, i)), IS_WANTED);
}

GArray *basic_block_starts(Module *module)
{
    bool has_symbols = false;
    Text text = find_text(module, &has_symbols);
    g_autofree uint8_t *marks = text.marks = g_malloc0(text.size);
    if (!has_symbols)
        sweep(&text, module, text.start, MIN(text.start + text.size, module->libc_start));
    for (unsigned i = 0; has_symbols && i < module->functions->len; i++) {
        const Symbol *function = &g_array_index(module->functions, Symbol, i);
        uint64_t offset = function->address - text.start;
        if (offset < text.size && !(marks[offset] & IS_INSTRUCTION) && !module_is_runtime_at(module, function->address))
            sweep(&text, module, function->address, function->address + MIN(function->size, text.size - offset));
    }
    mark_source(&text, module);
    GArray *starts = g_array_new(false, false, sizeof(uint64_t));
    for (uint64_t offset = 0; offset < text.size; offset++)
        if (marks[offset] == (IS_INSTRUCTION | IS_WANTED))
            g_array_append_vals(starts, &(uint64_t){text.start + offset}, 1);
    return starts;
}
