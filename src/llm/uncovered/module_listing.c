#include "llm/uncovered/module_listing.h"

#include <gelf.h>
#include <inttypes.h>
#include <string.h>

#include "engine/elf/imports.h"

enum { MOST_STRING_BYTES = 120, DATA_BYTES = 16 };

/* NULL if there is no instruction. */
static char *instruction_at(const Module *module, uint64_t address, unsigned *length)
{
    size_t size = 0;
    const uint8_t *code = module_code(module, address, &size);
    return code ? arch_disassemble(module->arch, code, size, address, length) : NULL;
}

/* 0 unless it has an operand relative to the next instruction. */
static uint64_t operand_of(const char *instruction, uint64_t next)
{
    const char *operand = strstr(instruction, "[rip ");
    uint64_t distance = operand ? g_ascii_strtoull(operand + strlen("[rip +"), NULL, 0) : 0;
    return !operand ? 0 : operand[strlen("[rip ")] == '-' ? next - distance : next + distance;
}

static const char *callee_name(const Module *module, uint64_t address)
{
    const Symbol *symbol = module_function(module, address);
    return symbol && symbol->address == address ? symbol->name : import_of_stub(module, address);
}

static const char *constant_at(const Module *module, uint64_t address, size_t *size)
{
    GElf_Phdr header;
    size_t length = g_mapped_file_get_length(module->file);
    for (int i = 0; gelf_getphdr(module->elf, i, &header); i++) {
        uint64_t offset = address - header.p_vaddr;
        if (header.p_type != PT_LOAD || header.p_flags & PF_W || offset >= header.p_filesz ||
            header.p_offset > length || header.p_filesz > length - header.p_offset)
            continue;
        *size = header.p_filesz - offset;
        return g_mapped_file_get_contents(module->file) + header.p_offset + offset;
    }
    return NULL;
}

static void append_constant(GString *text, const Module *module, uint64_t address)
{
    size_t size = 0, length = 0;
    const char *bytes = constant_at(module, address, &size);
    while (length < MIN(size, MOST_STRING_BYTES) && (g_ascii_isprint(bytes[length]) || bytes[length] == '\n'))
        length++;
    g_autofree char *string = g_strndup(bytes ? bytes : "", length), *escaped = g_strescape(string, NULL);
    if (length > 1 && (length == MOST_STRING_BYTES || (length < size && !bytes[length])))
        g_string_append_printf(text, "  // \"%s\"", escaped);
    else
        for (size_t i = 0; i < MIN(size, DATA_BYTES); i++)
            g_string_append_printf(text, "%s %02x", i ? "" : "  //", (uint8_t)bytes[i]);
}

static GHashTable *find_block_starts(const Module *module, uint64_t start, uint64_t end)
{
    GHashTable *starts = g_hash_table_new(NULL, NULL);
    g_hash_table_add(starts, GSIZE_TO_POINTER(start));
    Decoded decoded;
    for (uint64_t at = start; at < end && module_decode(module, at, &decoded) && decoded.length; at += decoded.length) {
        if (decoded.flow == FLOW_BRANCH || decoded.flow == FLOW_JUMP)
            g_hash_table_add(starts, GSIZE_TO_POINTER(decoded.target));
        if (decoded.flow != FLOW_NEXT && decoded.flow != FLOW_CALL)
            g_hash_table_add(starts, GSIZE_TO_POINTER(at + decoded.length));
    }
    return starts;
}

unsigned module_listing_append(GString *text, const Module *module, const SourceFunction *function, unsigned line,
                               GArray *blocks)
{
    uint64_t start = place_address(g_array_index(function->places, Place, 0)), end = start + function->code_bytes;
    g_autoptr(GHashTable) starts = find_block_starts(module, start, end);
    g_string_append_printf(text, "%.*s {\n", (int)strcspn(function->name, "\n{}/\"'"), function->name);
    Decoded decoded;
    for (uint64_t at = start; at < end && module_decode(module, at, &decoded) && decoded.length; at += decoded.length) {
        g_autofree char *instruction = instruction_at(module, at, &(unsigned){0});
        if (!instruction || decoded.flow == FLOW_PADDING)
            continue;
        line++;
        if (g_hash_table_contains(starts, GSIZE_TO_POINTER(at)))
            g_array_append_vals(blocks, &(BlockStart){at, line}, 1);
        uint64_t operand = operand_of(instruction, at + decoded.length);
        bool leaves = decoded.target && (decoded.target < start || decoded.target >= end);
        const char *name = leaves ? callee_name(module, decoded.target) : import_in_slot(module, operand);
        g_string_append_printf(text, " %" PRIx64 ": %s", at, instruction);
        if (name)
            g_string_append_printf(text, " (%.*s)", (int)strcspn(name, "\n"), name);
        else if (operand)
            append_constant(text, module, operand);
        g_string_append_c(text, '\n');
    }
    g_string_append(text, "}\n");
    return line + 2;
}
