#include "engine/elf/elf_module.h"

#include <gelf.h>
#include <string.h>

#include "common/base/files.h"
#include "engine/arch/byte_order.h"
#include "engine/elf/runtime_names.h"

enum { PAGE_BYTES = 4096, ENTRY_CODE_BYTES = 64 };

static void module_free(gpointer data)
{
    Module *module = data;
    g_free(module->path);
    g_free(module->hash);
    g_array_unref(module->functions);
    g_array_unref(module->slots);
    g_array_unref(module->nameless_slots);
    g_array_unref(module->segments);
    dwarf_end(module->dwarf);
    elf_end(module->elf);
    g_mapped_file_unref(module->file);
    g_free(module);
}

Modules *modules_new(void)
{
    elf_version(EV_CURRENT);
    Modules *modules = g_new0(Modules, 1);
    modules->list = g_ptr_array_new_with_free_func(module_free);
    modules->by_path = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return modules;
}

void modules_free(Modules *modules)
{
    if (!modules)
        return;
    g_ptr_array_unref(modules->list);
    g_hash_table_unref(modules->by_path);
    g_free(modules);
}

static void read_segments(Module *module)
{
    GElf_Phdr header;
    size_t length = g_mapped_file_get_length(module->file);
    module->first_page = UINT64_MAX;
    for (int i = 0; gelf_getphdr(module->elf, i, &header); i++) {
        if (header.p_type == PT_LOAD && header.p_offset < PAGE_BYTES)
            module->first_page = MIN(module->first_page, header.p_vaddr - header.p_offset);
        if (header.p_type == PT_LOAD && header.p_flags & PF_X && header.p_offset <= length &&
            header.p_filesz <= length - header.p_offset)
            g_array_append_val(module->segments, header);
    }
}

/* Functions that the loader picks at run time go into `resolvers`, by the address of the picking function. */
static void read_symbols(Module *module, Elf_Scn *section, const GElf_Shdr *header, GArray *resolvers)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym entry;
    for (int i = 0; gelf_getsym(data, i, &entry); i++) {
        Symbol symbol = {entry.st_value, entry.st_size, elf_strptr(module->elf, header->sh_link, entry.st_name)};
        unsigned type = GELF_ST_TYPE(entry.st_info);
        if (symbol.name && entry.st_shndx != SHN_UNDEF && (type == STT_FUNC || type == STT_GNU_IFUNC))
            g_array_append_val(type == STT_FUNC ? module->functions : resolvers, symbol);
    }
}

/* A relocation without an addend finds it in the place that it changes. */
static bool read_relocation(const Module *module, Elf_Data *data, int index, GElf_Rela *entry)
{
    GElf_Rel plain;
    if (data && data->d_type == ELF_T_RELA)
        return gelf_getrela(data, index, entry);
    if (!gelf_getrel(data, index, &plain))
        return false;
    *entry = (GElf_Rela){plain.r_offset, plain.r_info, 0};
    GElf_Phdr segment;
    const Architecture *architecture = module->arch->architecture;
    for (int i = 0;
         GELF_R_TYPE(plain.r_info) == module->arch->indirect_relocation && gelf_getphdr(module->elf, i, &segment);
         i++) {
        uint64_t within = plain.r_offset - segment.p_vaddr, offset = segment.p_offset + within;
        if (segment.p_type == PT_LOAD && within < segment.p_filesz &&
            offset <= g_mapped_file_get_length(module->file) - architecture->word_bytes)
            entry->r_addend = (int64_t)bytes_get(g_mapped_file_get_contents(module->file) + offset,
                                                 architecture->word_bytes, architecture->big_endian);
    }
    return true;
}

static void read_slots(Module *module, Elf_Scn *section, const GElf_Shdr *header, const GArray *resolvers)
{
    Elf_Scn *table = elf_getscn(module->elf, header->sh_link);
    Elf_Data *data = elf_getdata(section, NULL), *symbols = elf_getdata(table, NULL);
    GElf_Shdr table_header;
    GElf_Rela entry;
    GElf_Sym symbol;
    if (!gelf_getshdr(table, &table_header))
        return;
    for (int i = 0; read_relocation(module, data, i, &entry); i++) {
        Symbol slot = {.address = entry.r_offset};
        if (GELF_R_SYM(entry.r_info) != 0 && gelf_getsym(symbols, (int)GELF_R_SYM(entry.r_info), &symbol) &&
            GELF_ST_TYPE(symbol.st_info) != STT_OBJECT && entry.r_addend == 0 &&
            (slot.name = elf_strptr(module->elf, table_header.sh_link, symbol.st_name)))
            g_array_append_val(module->slots, slot);
        if (GELF_R_TYPE(entry.r_info) == module->arch->indirect_relocation && entry.r_addend && resolvers->len == 0)
            g_array_append_val(module->nameless_slots, slot.address);
        for (unsigned r = 0; GELF_R_SYM(entry.r_info) == 0 && r < resolvers->len; r++) {
            slot.name = g_array_index(resolvers, Symbol, r).name;
            if (g_array_index(resolvers, Symbol, r).address == (uint64_t)entry.r_addend)
                g_array_append_val(module->slots, slot);
        }
    }
}

int compare_symbols(gconstpointer a, gconstpointer b)
{
    const Symbol *x = a, *y = b;
    return (x->address > y->address) - (x->address < y->address);
}

static void read_sections(Module *module)
{
    g_autoptr(GArray) resolvers = g_array_new(false, false, sizeof(Symbol));
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(module->elf, section));) {
        if (gelf_getshdr(section, &header) && (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM))
            read_symbols(module, section, &header, resolvers);
    }
    for (Elf_Scn *section = NULL; (section = elf_nextscn(module->elf, section));) {
        if (gelf_getshdr(section, &header) && (header.sh_type == SHT_RELA || header.sh_type == SHT_REL) && module->arch)
            read_slots(module, section, &header, resolvers);
    }
    g_array_sort(module->functions, compare_symbols);
}

static uint64_t function_address(const Module *module, const char *name)
{
    for (unsigned i = 0; i < module->functions->len; i++) {
        if (g_str_equal(g_array_index(module->functions, Symbol, i).name, name))
            return g_array_index(module->functions, Symbol, i).address;
    }
    return UINT64_MAX;
}

static uint64_t address_after_main(const Module *module, const char *name)
{
    uint64_t address = function_address(module, name);
    return function_address(module, "main") < address ? address : UINT64_MAX;
}

/* On the way, position-independent code may call a few bytes ahead to learn its address. */
static uint64_t first_callee(const Module *module, uint64_t entry)
{
    Decoded decoded;
    for (uint64_t address = entry; module_decode(module, address, &decoded); address += decoded.length) {
        if (decoded.flow == FLOW_NEXT || decoded.flow == FLOW_PADDING ||
            (decoded.flow == FLOW_CALL && decoded.target - entry < ENTRY_CODE_BYTES))
            continue;
        return decoded.flow == FLOW_CALL && decoded.target > address ? decoded.target : UINT64_MAX;
    }
    return UINT64_MAX;
}

/* Linkers put a static libc after the user's objects, beginning with the function that the entry point calls. */
static uint64_t find_linked_libc(const Module *module, uint64_t entry)
{
    return module->is_stripped_static ? first_callee(module, entry) : address_after_main(module, "__libc_start_main");
}

static Module *module_open(const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    Elf *elf = file ? elf_memory(g_mapped_file_get_contents(file), g_mapped_file_get_length(file)) : NULL;
    GElf_Ehdr header;
    if (!elf || !gelf_getehdr(elf, &header)) {
        elf_end(elf);
        return NULL;
    }
    Module *module = g_new0(Module, 1);
    module->path = g_strdup(path);
    module->file = g_steal_pointer(&file);
    module->elf = elf;
    module->arch = arch_for(
        architecture_of_image(g_mapped_file_get_contents(module->file), g_mapped_file_get_length(module->file)));
    g_autofree char *name = g_path_get_basename(path);
    module->is_runtime = is_runtime_library(name);
    module->functions = g_array_new(false, false, sizeof(Symbol));
    module->slots = g_array_new(false, false, sizeof(Symbol));
    module->nameless_slots = g_array_new(false, false, sizeof(uint64_t));
    module->segments = g_array_new(false, false, sizeof(GElf_Phdr));
    read_segments(module);
    read_sections(module);
    module->is_stripped_static = module->functions->len == 0 && module->slots->len == 0 && !module_interpreter(module);
    module->libc_start = g_str_has_prefix(name, "libc.so") ? 0 : find_linked_libc(module, header.e_entry);
    module->cxx_runtime_start = address_after_main(module, "__gxx_personality_v0");
    return module;
}

Module *modules_open(Modules *modules, const char *path)
{
    gpointer known;
    if (g_hash_table_lookup_extended(modules->by_path, path, NULL, &known))
        return known;
    Module *module = module_open(path);
    g_hash_table_insert(modules->by_path, g_strdup(path), module);
    if (module) {
        g_ptr_array_add(modules->list, module);
        module->number = modules->list->len;
    }
    return module;
}

Module *modules_at(const Modules *modules, Place place)
{
    uint64_t number = place >> 48;
    return number > 0 && number <= modules->list->len ? g_ptr_array_index(modules->list, number - 1) : NULL;
}

const char *module_hash(Module *module)
{
    if (!module->hash)
        module->hash =
            sha256_of_bytes(g_mapped_file_get_contents(module->file), g_mapped_file_get_length(module->file));
    return module->hash;
}

bool module_code_address(const Module *module, uint64_t file_offset, uint64_t *address)
{
    for (unsigned i = 0; i < module->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(module->segments, GElf_Phdr, i);
        /* A mapping starts at the page that holds the segment's start. */
        if (file_offset >= (segment->p_offset & ~UINT64_C(0xFFF)) &&
            file_offset < segment->p_offset + segment->p_filesz) {
            *address = segment->p_vaddr + file_offset - segment->p_offset;
            return true;
        }
    }
    return false;
}

const uint8_t *module_code(const Module *module, uint64_t address, size_t *size)
{
    for (unsigned i = 0; i < module->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(module->segments, GElf_Phdr, i);
        uint64_t offset = (module->arch ? address & ~(uint64_t)module->arch->address_tags : address) - segment->p_vaddr;
        if (offset < segment->p_filesz && segment->p_offset + offset >= ARCH_LOOK_BACK_BYTES) {
            *size = segment->p_filesz - offset;
            return (const uint8_t *)g_mapped_file_get_contents(module->file) + segment->p_offset + offset;
        }
    }
    return NULL;
}

bool module_decode(const Module *module, uint64_t address, Decoded *decoded)
{
    size_t size;
    const uint8_t *code = module_code(module, address, &size);
    return code && module->arch && module->arch->decode(module->arch, code, size, address, decoded);
}

bool module_has_code_between(const Module *module, uint64_t start, uint64_t end)
{
    for (unsigned i = 0; i < module->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(module->segments, GElf_Phdr, i);
        if (segment->p_vaddr < end && start < segment->p_vaddr + segment->p_filesz)
            return true;
    }
    return false;
}

uint64_t module_shown_address(const Module *module, uint64_t address)
{
    return module->arch ? arch_code_address(module->arch, address) : address;
}

const char *module_interpreter(const Module *module)
{
    GElf_Phdr header;
    const char *file = g_mapped_file_get_contents(module->file);
    size_t length = g_mapped_file_get_length(module->file);
    for (int i = 0; gelf_getphdr(module->elf, i, &header); i++) {
        if (header.p_type == PT_INTERP && header.p_offset < length &&
            memchr(file + header.p_offset, 0, length - header.p_offset))
            return file + header.p_offset;
    }
    return NULL;
}

const Symbol *symbols_find(const GArray *symbols, uint64_t address)
{
    unsigned low = 0, high = symbols->len;
    while (low < high) {
        unsigned middle = (low + high) / 2;
        if (g_array_index(symbols, Symbol, middle).address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const Symbol *symbol = low ? &g_array_index(symbols, Symbol, low - 1) : NULL;
    return symbol && address - symbol->address < symbol->size ? symbol : NULL;
}

const Symbol *module_function(const Module *module, uint64_t address)
{
    return symbols_find(module->functions, address & ~ARCH_SECOND_HALF);
}

bool module_is_runtime_at(const Module *module, uint64_t address)
{
    if (!module || module->is_runtime || (address & ~ARCH_SECOND_HALF) >= module->libc_start)
        return true;
    const Symbol *function = module_function(module, address), *all = (void *)module->functions->data;
    if (function && address >= module->cxx_runtime_start && is_standard_cxx_symbol(function->name))
        return true;
    /* An interceptor also has the name of the function that it replaces. */
    for (ptrdiff_t i = function ? function - all : -1; i >= 0 && all[i].address == function->address; i--) {
        if (is_runtime_symbol(all[i].name))
            return true;
    }
    return false;
}
