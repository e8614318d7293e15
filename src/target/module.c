#include "target/module.h"

#include <gelf.h>
#include <string.h>

#include "base/files.h"

static const char *const runtime_prefixes[] = {
    "libc.so",  "libm.so", "libpthread.so", "libstdc++.so", "libc++.so",  "libc++abi.so", "libgcc_s.so",
    "ld-linux", "ld-musl", "libasan.so",    "libubsan.so",  "libtsan.so", "libclang_rt.", "libunwind.so",
};

static const char *const runtime_function_prefixes[] = {
    "__interceptor_",
    "___interceptor_",
    "__sanitizer_",
    "__asan_",
    "__ubsan_",
    "__cmplog_",
    "__afl_",
    "ExecuteFilesOnyByOne",
    "_Z23MemcmpInterceptorCommon",
    "_ZL12scanf_common",
    "_ZL13printf_common",
    "_ZL17StrtolFixAndCheck",
    "_ZL11StrstrCheck",
    "_ZNK6fuzzer",
};

/* As mangled. They also show in the names of helpers and templates that work on the runtime's types. */
static const char *const runtime_namespaces[] = {"11__sanitizer", "6__asan",   "6__lsan",
                                                 "7__ubsan",      "8__Fuzzer", "N6fuzzer"};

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
    for (int i = 0; gelf_getphdr(module->elf, i, &header); i++) {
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

static void read_slots(Module *module, Elf_Scn *section, const GElf_Shdr *header, const GArray *resolvers)
{
    Elf_Scn *table = elf_getscn(module->elf, header->sh_link);
    Elf_Data *data = elf_getdata(section, NULL), *symbols = elf_getdata(table, NULL);
    GElf_Shdr table_header;
    GElf_Rela entry;
    GElf_Sym symbol;
    if (!gelf_getshdr(table, &table_header))
        return;
    for (int i = 0; gelf_getrela(data, i, &entry); i++) {
        Symbol slot = {.address = entry.r_offset};
        if (GELF_R_SYM(entry.r_info) != 0 && gelf_getsym(symbols, (int)GELF_R_SYM(entry.r_info), &symbol) &&
            GELF_ST_TYPE(symbol.st_info) != STT_OBJECT && entry.r_addend == 0 &&
            (slot.name = elf_strptr(module->elf, table_header.sh_link, symbol.st_name)))
            g_array_append_val(module->slots, slot);
        if (GELF_R_TYPE(entry.r_info) == R_X86_64_IRELATIVE && resolvers->len == 0)
            g_array_append_val(module->nameless_slots, slot.address);
        for (unsigned r = 0; GELF_R_SYM(entry.r_info) == 0 && r < resolvers->len; r++) {
            slot.name = g_array_index(resolvers, Symbol, r).name;
            if (g_array_index(resolvers, Symbol, r).address == (uint64_t)entry.r_addend)
                g_array_append_val(module->slots, slot);
        }
    }
}

static int compare_symbols(gconstpointer a, gconstpointer b)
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
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA)
            read_slots(module, section, &header, resolvers);
    }
    g_array_sort(module->functions, compare_symbols);
}

static bool has_any_prefix(const char *name, const char *const *prefixes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (g_str_has_prefix(name, prefixes[i]))
            return true;
    }
    return false;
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

static uint64_t first_callee(const Module *module, uint64_t address)
{
    Decoded decoded = {.flow = FLOW_NEXT};
    for (size_t size; decoded.flow == FLOW_NEXT; address += decoded.length) {
        const uint8_t *code = module_code(module, address, &size);
        if (!code || !module->arch || !module->arch->decode(code, size, address, &decoded))
            return UINT64_MAX;
    }
    return decoded.flow == FLOW_CALL && decoded.target > address ? decoded.target : UINT64_MAX;
}

bool module_is_stripped_static(const Module *module)
{
    return module->functions->len == 0 && module->slots->len == 0 && module->nameless_slots->len > 0;
}

/* Linkers put a static libc after the user's objects, beginning with the function that the entry point calls. */
static uint64_t find_linked_libc(const Module *module, uint64_t entry)
{
    return module_is_stripped_static(module) ? first_callee(module, entry)
                                             : address_after_main(module, "__libc_start_main");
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
    module->arch = header.e_ident[EI_CLASS] == ELFCLASS64 ? arch_for_machine(header.e_machine) : NULL;
    g_autofree char *name = g_path_get_basename(path);
    module->is_runtime = has_any_prefix(name, runtime_prefixes, G_N_ELEMENTS(runtime_prefixes));
    module->functions = g_array_new(false, false, sizeof(Symbol));
    module->slots = g_array_new(false, false, sizeof(Symbol));
    module->nameless_slots = g_array_new(false, false, sizeof(uint64_t));
    module->segments = g_array_new(false, false, sizeof(GElf_Phdr));
    read_segments(module);
    read_sections(module);
    module->libc_start = g_str_has_prefix(name, runtime_prefixes[0]) ? 0 : find_linked_libc(module, header.e_entry);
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

bool module_contains_text(const Module *module, const char *text)
{
    return memmem(g_mapped_file_get_contents(module->file), g_mapped_file_get_length(module->file), text, strlen(text));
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
        uint64_t offset = address - segment->p_vaddr;
        if (offset < segment->p_filesz) {
            *size = segment->p_filesz - offset;
            return (const uint8_t *)g_mapped_file_get_contents(module->file) + segment->p_offset + offset;
        }
    }
    return NULL;
}

const Symbol *module_function(const Module *module, uint64_t address)
{
    unsigned low = 0, high = module->functions->len;
    while (low < high) {
        unsigned middle = (low + high) / 2;
        if (g_array_index(module->functions, Symbol, middle).address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const Symbol *symbol = low ? &g_array_index(module->functions, Symbol, low - 1) : NULL;
    return symbol && address - symbol->address < symbol->size ? symbol : NULL;
}

static bool is_runtime_name(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(runtime_namespaces); i++) {
        if (g_str_has_prefix(name, "_Z") && strstr(name, runtime_namespaces[i]))
            return true;
    }
    return has_any_prefix(name, runtime_function_prefixes, G_N_ELEMENTS(runtime_function_prefixes));
}

bool module_is_runtime_at(const Module *module, uint64_t address)
{
    if (!module || module->is_runtime || address >= module->libc_start)
        return true;
    const Symbol *function = module_function(module, address), *all = (void *)module->functions->data;
    static const char *const standard[] = {"_ZSt", "_ZNS", "_ZNKS", "_ZN9__gnu_cxx"};
    if (function && address >= module->cxx_runtime_start &&
        has_any_prefix(function->name, standard, G_N_ELEMENTS(standard)))
        return true;
    /* An interceptor also has the name of the function that it replaces. */
    for (ptrdiff_t i = function ? function - all : -1; i >= 0 && all[i].address == function->address; i--) {
        if (is_runtime_name(all[i].name))
            return true;
    }
    return false;
}
