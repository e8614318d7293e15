#include "engine/elf/source_lines.h"

#include <dwarf.h>
#include <stdlib.h>

#include "common/base/text.h"
#include "engine/elf/function_names.h"

#define FOREIGN_UNIT "afl-compiler-rt|aflpp_driver|compiler-rt/lib/"
/* The headers of the system and of compilers, and Rust's standard library. */
#define SYSTEM_SOURCE                                                                                                  \
    "\\A/usr/(include|lib|[\\w-]+-linux-\\w+/include)|\\A/rustc/|/include/c\\+\\+/|/lib(64)?/(clang|gcc)/"

Dwarf *source_debug_information(Module *module)
{
    if (!module->dwarf)
        module->dwarf = dwarf_begin_elf(module->elf, DWARF_C_READ, NULL);
    return module->dwarf;
}

bool source_is_system(const char *path)
{
    return text_matches(path, SYSTEM_SOURCE);
}

bool source_unit_is_foreign(Dwarf_Die *unit)
{
    return text_matches(dwarf_diename(unit), FOREIGN_UNIT);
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

static char *innermost_line(Module *module, Dwarf_Die *unit, uint64_t address)
{
    enum { MAX_LOOK_BACK = 16 };
    const Symbol *function = module_function(module, address);
    uint64_t lowest = function ? module_shown_address(module, function->address) : 0;
    address = module_shown_address(module, address);
    /* Code that the optimiser merged has line 0; the comparison just before it has a real one. */
    for (unsigned back = 0; back < MAX_LOOK_BACK && address >= lowest; back++, address--) {
        Dwarf_Line *line = dwarf_getsrc_die(unit, address);
        int number;
        if (!line || dwarf_lineno(line, &number) != 0 || dwarf_lineaddr(line, &address) != 0)
            break;
        const char *file = dwarf_linesrc(line, NULL, NULL);
        if (!file || number <= 0)
            continue;
        g_autofree char *path = source_path(unit, file);
        return g_strdup_printf("%s:%d", path, number);
    }
    return NULL;
}

static const char *inlined_symbol(Dwarf_Die *call)
{
    const char *name = dwarf_formstring(dwarf_attr_integrate(call, DW_AT_linkage_name, &(Dwarf_Attribute){0}));
    return name ? name : dwarf_diename(call);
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

typedef struct {
    const char *symbol; /* mangled; either may be NULL */
    char *line;
} Frame;

static void frame_clear(void *frame)
{
    g_free(((Frame *)frame)->line);
}

/* The innermost comes first. There is at least one. */
static GArray *frames_at(Module *module, uint64_t address)
{
    GArray *frames = g_array_new(false, false, sizeof(Frame));
    g_array_set_clear_func(frames, frame_clear);
    Dwarf_Die unit;
    g_autofree Dwarf_Die *scopes = NULL;
    uint64_t shown = module_shown_address(module, address);
    bool has_unit = find_unit(module, shown, &unit);
    int count = has_unit ? enclosing_scopes(&unit, shown, &scopes) : 0;
    char *line = has_unit ? innermost_line(module, &unit, address) : NULL;
    for (int i = 0; i < count; i++) {
        if (dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine)
            continue;
        g_array_append_vals(frames, &(Frame){inlined_symbol(&scopes[i]), line}, 1);
        line = line_of_call(&unit, &scopes[i]);
    }
    const Symbol *symbol = module_function(module, address);
    return g_array_append_vals(frames, &(Frame){symbol ? symbol->name : NULL, line}, 1);
}

/* The innermost frame that is not in a system header; or else the outermost. */
static const Frame *own_frame(const GArray *frames)
{
    unsigned index = 0;
    while (index + 1 < frames->len && source_is_system(g_array_index(frames, Frame, index).line))
        index++;
    return &g_array_index(frames, Frame, index);
}

char *source_function(Module *module, uint64_t address)
{
    g_autoptr(GArray) frames = frames_at(module, address);
    const char *symbol = own_frame(frames)->symbol;
    return symbol ? function_short_name(symbol) : NULL;
}

char *source_line(Module *module, uint64_t address)
{
    Dwarf_Die unit;
    g_autofree char *line =
        find_unit(module, module_shown_address(module, address), &unit) ? innermost_line(module, &unit, address) : NULL;
    if (!source_is_system(line))
        return g_steal_pointer(&line);
    g_autoptr(GArray) frames = frames_at(module, address);
    return g_strdup(own_frame(frames)->line);
}

void source_calls_at(Module *module, uint64_t address, SourceCallFunc func, void *data)
{
    g_autoptr(GArray) frames = frames_at(module, address);
    for (unsigned i = 0; i < frames->len; i++) {
        const Frame *frame = &g_array_index(frames, Frame, i);
        g_autofree char *name = frame->symbol ? function_full_name(frame->symbol) : NULL;
        func(name, frame->line, data);
    }
}
