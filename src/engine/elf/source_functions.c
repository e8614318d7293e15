#include "engine/elf/source_functions.h"

#include <dwarf.h>
#include <string.h>

#include "common/base/text.h"
#include "engine/elf/function_names.h"
#include "engine/elf/source_lines.h"

#define MOST_DEPTH 200
/* What compilers, linkers and AFL++'s runtime add. */
#define FOREIGN_SYMBOL                                                                                                 \
    "\\A_[^ZR]|\\.cold|\\.module_[cd]tor|\\A(frame_dummy|(de)?register_tm_clones|at_exit|send_forkserver_error|"       \
    "write_error_with_location)\\z"

typedef struct {
    Module *module;
    GPtrArray *functions;
    GHashTable *by_key;
} Listing;

static void source_function_free(void *data)
{
    SourceFunction *function = data;
    g_free(function->key);
    g_free(function->name);
    g_free(function->source);
    g_array_unref(function->places);
    g_free(function);
}

/* `symbol` may be mangled; `source` may be NULL. */
static SourceFunction *function_named(Listing *listing, const char *symbol, const char *source)
{
    g_autofree char *key = g_strjoin(" ", symbol, source, NULL);
    SourceFunction *function = g_hash_table_lookup(listing->by_key, key);
    if (function)
        return function;
    function = g_new(SourceFunction, 1);
    *function = (SourceFunction){g_steal_pointer(&key), function_short_name(symbol), g_strdup(source), 0,
                                 g_array_new(false, false, sizeof(Place))};
    g_ptr_array_add(listing->functions, function);
    g_hash_table_insert(listing->by_key, function->key, function);
    return function;
}

static void add_place(SourceFunction *function, const Module *module, uint64_t address)
{
    Place place = place_in(module, address);
    g_array_append_val(function->places, place);
}

/* dwarf_decl_file() takes the index 0, which DWARF 5 gives the main file, for none. */
static char *declared_at(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Die unit;
    Dwarf_Files *files;
    int line;
    if (dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_file, &attribute), &index) != 0 ||
        dwarf_decl_line(die, &line) != 0 || !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return NULL;
    const char *file = dwarf_filesrc(files, index, NULL, NULL);
    g_autofree char *path = file ? source_path(&unit, file) : NULL;
    return path && !source_is_system(path) ? g_strdup_printf("%s:%d", path, line) : NULL;
}

static void add_copy(Listing *listing, Dwarf_Die *die)
{
    Dwarf_Addr base, start, end;
    const char *linked = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &(Dwarf_Attribute){0}));
    const char *symbol = linked ? linked : dwarf_diename(die);
    g_autofree char *source = symbol && dwarf_ranges(die, 0, &base, &start, &end) > 0 ? declared_at(die) : NULL;
    SourceFunction *function = NULL;
    uint64_t size = 0;
    for (ptrdiff_t next = 0; source && (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
        /* The linker leaves the address 0 for what it has dropped. */
        if (start == 0 || start == end || !module_code(listing->module, start, &(size_t){0}))
            continue;
        function = function ? function : function_named(listing, symbol, source);
        add_place(function, listing->module, start);
        size += end - start;
        function->code_bytes = MAX(function->code_bytes, size);
    }
}

static void walk(Listing *listing, Dwarf_Die *parent, int depth)
{
    Dwarf_Die die;
    for (bool more = depth < MOST_DEPTH && dwarf_child(parent, &die) == 0; more;
         more = dwarf_siblingof(&die, &die) == 0) {
        if (dwarf_tag(&die) == DW_TAG_subprogram || dwarf_tag(&die) == DW_TAG_inlined_subroutine)
            add_copy(listing, &die);
        walk(listing, &die, depth + 1);
    }
}

static void add_symbols(Listing *listing)
{
    const Module *module = listing->module;
    for (unsigned i = 0; i < module->functions->len; i++) {
        const Symbol *symbol = &g_array_index(module->functions, Symbol, i);
        g_autofree char *line = source_line(listing->module, symbol->address);
        bool is_alias = i > 0 && symbol[-1].address == symbol->address;
        /* None of the author's code has lines, so what has is the fuzzer's. */
        if (!symbol->size || is_alias || line || module_is_runtime_at(module, symbol->address) ||
            text_matches(symbol->name, FOREIGN_SYMBOL))
            continue;
        SourceFunction *function = function_named(listing, symbol->name, NULL);
        add_place(function, module, symbol->address);
        function->code_bytes = symbol->size;
    }
}

GPtrArray *source_functions_of(Module *module)
{
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_str_hash, g_str_equal);
    Listing listing = {module, g_ptr_array_new_with_free_func(source_function_free), by_key};
    Dwarf *dwarf = source_debug_information(module);
    Dwarf_Die unit;
    for (Dwarf_CU *cu = NULL; dwarf && dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &unit, NULL) == 0;)
        if (!source_unit_is_foreign(&unit))
            walk(&listing, &unit, 0);
    if (listing.functions->len == 0)
        add_symbols(&listing);
    return listing.functions;
}
