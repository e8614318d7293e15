#include "engine/aim/code_pointers.h"

#include <gelf.h>

#include "engine/arch/byte_order.h"

enum { DISPLACEMENT_BYTES = 4, MODRM_WITHOUT_REGISTER = 0xC7, MODRM_RIP_RELATIVE = 0x05 };

static void read_objects(CodePointers *pointers, Elf_Data *data)
{
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_size > 0)
            g_array_append_vals(pointers->objects, &(Symbol){symbol.st_value, symbol.st_size, NULL}, 1);
    }
}

static void read_relocations(CodePointers *pointers, Elf_Data *data, Elf_Data *symbols)
{
    GElf_Rela entry;
    for (int i = 0; gelf_getrela(data, i, &entry); i++) {
        GElf_Sym symbol = {0};
        gelf_getsym(symbols, (int)GELF_R_SYM(entry.r_info), &symbol);
        StoredPointer pointer = {entry.r_offset, symbol.st_value + (uint64_t)entry.r_addend};
        if (pointer.value)
            g_array_append_val(pointers->pointers, pointer);
    }
}

static void read_words(CodePointers *pointers, const Module *module, const Elf_Data *data, uint64_t address)
{
    const Architecture *architecture = module->arch->architecture;
    unsigned size = architecture->word_bytes;
    for (size_t at = -address % size; data && data->d_buf && at + size <= data->d_size; at += size) {
        StoredPointer pointer = {address + at, bytes_get((char *)data->d_buf + at, size, architecture->big_endian)};
        if (pointer.value >= module->first_page && pointer.value <= UINT32_MAX)
            g_array_append_val(pointers->pointers, pointer);
    }
}

CodePointers code_pointers_read(const Module *module)
{
    GElf_Ehdr file;
    CodePointers pointers = {g_array_new(false, false, sizeof(Symbol)),
                             g_array_new(false, false, sizeof(StoredPointer)),
                             gelf_getehdr(module->elf, &file) && file.e_type == ET_EXEC};
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(module->elf, section)) && gelf_getshdr(section, &header);) {
        if (header.sh_type == SHT_SYMTAB)
            read_objects(&pointers, elf_getdata(section, NULL));
        else if (header.sh_type == SHT_RELA)
            read_relocations(&pointers, elf_getdata(section, NULL),
                             elf_getdata(elf_getscn(module->elf, header.sh_link), NULL));
        else if (pointers.is_fixed && header.sh_type == SHT_PROGBITS &&
                 (header.sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) == SHF_ALLOC)
            read_words(&pointers, module, elf_getdata(section, NULL), header.sh_addr);
    }
    g_array_sort(pointers.objects, compare_symbols);
    return pointers;
}

void code_pointers_clear(CodePointers *pointers)
{
    g_array_unref(pointers->objects);
    g_array_unref(pointers->pointers);
}

uint64_t code_pointers_object(const CodePointers *pointers, uint64_t address)
{
    const Symbol *object = symbols_find(pointers->objects, address);
    return object ? object->address : address;
}

bool code_pointers_can_decode(const Module *module)
{
    return module->arch == &arch_amd64;
}

/* The address is the last four bytes of a lea, a load, an indirect jump or a move of a constant. */
uint64_t code_pointers_operand(const CodePointers *pointers, const Module *module, uint64_t address, unsigned length)
{
    if (!code_pointers_can_decode(module) || length <= DISPLACEMENT_BYTES)
        return 0;
    const uint8_t *last = module_code(module, address, &(size_t){0}) + length - DISPLACEMENT_BYTES;
    int32_t number = (int32_t)bytes_get(last, DISPLACEMENT_BYTES, false);
    if (length > DISPLACEMENT_BYTES + 1 && (last[-1] & MODRM_WITHOUT_REGISTER) == MODRM_RIP_RELATIVE)
        return address + length + (uint64_t)(int64_t)number;
    return pointers->is_fixed && number > 0 ? (uint64_t)number : 0;
}
