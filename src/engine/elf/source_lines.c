#include "engine/elf/source_lines.h"

#include <dwarf.h>
#include <stdlib.h>

/* This function is part of the C++ ABI, whose header is for C++ only. */
char *demangle(const char *name, char *buffer, size_t *length, int *status) __asm__("__cxa_demangle");

Dwarf *source_debug_information(Module *module)
{
    if (!module->dwarf)
        module->dwarf = dwarf_begin_elf(module->elf, DWARF_C_READ, NULL);
    return module->dwarf;
}

char *source_demangle(const char *symbol)
{
    int status;
    char *readable = g_str_has_prefix(symbol, "_Z") ? demangle(symbol, NULL, NULL, &status) : NULL;
    return readable ? readable : g_strdup(symbol);
}

char *source_path(Dwarf_Die *unit, const char *file)
{
    const char *directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &(Dwarf_Attribute){0}));
    bool is_known = g_path_is_absolute(file) || (directory && g_path_is_absolute(directory));
    return is_known ? g_canonicalize_filename(file, g_path_is_absolute(file) ? "/" : directory) : g_strdup(file);
}

/* Clang writes no .debug_aranges, so dwarf_addrdie() would find nothing. */
static bool find_unit(Module *module, uint64_t address, Dwarf_Die *unit)
{
    Dwarf *dwarf = source_debug_information(module);
    for (Dwarf_CU *cu = NULL; dwarf && dwarf_get_units(dwarf, cu, &cu, NULL, NULL, unit, NULL) == 0;) {
        if (dwarf_haspc(unit, address) > 0)
            return true;
    }
    return false;
}

static const char *inlined_function(Module *module, uint64_t address)
{
    Dwarf_Die unit, *scopes = NULL;
    int count = find_unit(module, address, &unit) ? dwarf_getscopes(&unit, address, &scopes) : 0;
    const char *name = NULL;
    for (int i = 0; i < count && !name; i++) {
        if (dwarf_tag(&scopes[i]) == DW_TAG_inlined_subroutine)
            name = dwarf_diename(&scopes[i]);
    }
    free(scopes);
    return name;
}

char *source_function(Module *module, uint64_t address)
{
    const char *inlined = inlined_function(module, module_shown_address(module, address));
    const Symbol *symbol = module_function(module, address);
    return inlined || !symbol ? g_strdup(inlined) : source_demangle(symbol->name);
}

char *source_line(Module *module, uint64_t address)
{
    enum { MAX_LOOK_BACK = 64 };
    address = module_shown_address(module, address);
    Dwarf_Die unit;
    if (!find_unit(module, address, &unit))
        return NULL;
    /* Code that the optimiser merged has line 0; the comparison just before it has a real one. */
    for (unsigned back = 0; back < MAX_LOOK_BACK; back++) {
        Dwarf_Line *line = dwarf_getsrc_die(&unit, address - back);
        int number;
        if (!line || dwarf_lineno(line, &number) != 0)
            break;
        const char *file = dwarf_linesrc(line, NULL, NULL);
        if (!file || number <= 0)
            continue;
        g_autofree char *path = source_path(&unit, file);
        return g_strdup_printf("%s:%d", path, number);
    }
    return NULL;
}

static char *inlined_name(Dwarf_Die *call)
{
    const char *name = dwarf_formstring(dwarf_attr_integrate(call, DW_AT_linkage_name, &(Dwarf_Attribute){0}));
    return name ? source_demangle(name) : g_strdup(dwarf_diename(call));
}

static char *line_of_call(Dwarf_Die *unit, Dwarf_Die *call)
{
    Dwarf_Word index, number;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &(Dwarf_Attribute){0}), &index) != 0 ||
        dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &(Dwarf_Attribute){0}), &number) != 0 || number == 0 ||
        dwarf_getsrcfiles(unit, &files, NULL) != 0 || !dwarf_filesrc(files, index, NULL, NULL))
        return NULL;
    g_autofree char *path = source_path(unit, dwarf_filesrc(files, index, NULL, NULL));
    return g_strdup_printf("%s:%u", path, (unsigned)number);
}

/* Past an inlined call, dwarf_getscopes() lists the scopes of the callee's definition, and not those of its caller. */
static int enclosing_scopes(Dwarf_Die *unit, uint64_t address, Dwarf_Die **scopes)
{
    g_autofree Dwarf_Die *innermost = NULL;
    return dwarf_getscopes(unit, address, &innermost) > 0 ? dwarf_getscopes_die(innermost, scopes) : 0;
}

void source_calls_at(Module *module, uint64_t address, SourceCallFunc func, void *data)
{
    Dwarf_Die unit;
    g_autofree Dwarf_Die *scopes = NULL;
    uint64_t shown = module_shown_address(module, address);
    int count = find_unit(module, shown, &unit) ? enclosing_scopes(&unit, shown, &scopes) : 0;
    g_autofree char *line = source_line(module, address);
    for (int i = 0; i < count; i++) {
        if (dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine)
            continue;
        g_autofree char *name = inlined_name(&scopes[i]);
        func(name, line, data);
        g_free(line);
        line = line_of_call(&unit, &scopes[i]);
    }
    const Symbol *symbol = module_function(module, address);
    g_autofree char *name = symbol ? source_demangle(symbol->name) : NULL;
    func(name, line, data);
}
