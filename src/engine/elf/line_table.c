#include "engine/elf/line_table.h"

#include "engine/elf/source_lines.h"

typedef struct {
    LineTable *table;
    Module *module;
    GHashTable *files; /* path -> its line numbers -> an index into `lines`, plus one */
} Reading;

static unsigned index_of_line(const Reading *reading, const char *path, unsigned number)
{
    GHashTable *numbers = g_hash_table_lookup(reading->files, path);
    if (!numbers)
        g_hash_table_insert(reading->files, (char *)path, numbers = g_hash_table_new(NULL, NULL));
    unsigned known = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, GUINT_TO_POINTER(number)));
    if (!known) {
        known = g_array_append_vals(reading->table->lines, &(SourceLine){path, number}, 1)->len;
        g_hash_table_insert(numbers, GUINT_TO_POINTER(number), GUINT_TO_POINTER(known));
    }
    return known - 1;
}

/* NULL for a system header. `known` remembers the answers for one unit. */
static const char *own_path(const Reading *reading, Dwarf_Die *unit, const char *file, GHashTable *known)
{
    gpointer kept = NULL;
    if (g_hash_table_lookup_extended(known, file, NULL, &kept))
        return kept;
    g_autofree char *path = source_path(unit, file);
    kept = source_is_system(path) ? NULL : g_string_chunk_insert_const(reading->table->paths, path);
    g_hash_table_insert(known, (char *)file, kept);
    return kept;
}

static void read_unit(const Reading *reading, Dwarf_Die *unit)
{
    Dwarf_Lines *rows;
    size_t count;
    if (source_unit_is_foreign(unit) || dwarf_getsrclines(unit, &rows, &count) != 0)
        return;
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, i);
        Dwarf_Addr address;
        int number;
        bool begins, ends;
        /* The linker leaves addresses near 0 for what it has dropped. */
        if (dwarf_linebeginstatement(row, &begins) != 0 || dwarf_lineendsequence(row, &ends) != 0 || !begins || ends ||
            dwarf_lineno(row, &number) != 0 || number <= 0 || dwarf_lineaddr(row, &address) != 0 ||
            !module_code(reading->module, address, &(size_t){0}))
            continue;
        const char *file = dwarf_linesrc(row, NULL, NULL), *path = file ? own_path(reading, unit, file, known) : NULL;
        if (path)
            g_array_append_vals(reading->table->statements,
                                &(Statement){address, index_of_line(reading, path, (unsigned)number)}, 1);
    }
}

static int by_address(gconstpointer a, gconstpointer b)
{
    const Statement *x = a, *y = b;
    return (x->address > y->address) - (x->address < y->address);
}

LineTable *line_table_read(Module *module)
{
    LineTable *table = g_new(LineTable, 1);
    *table = (LineTable){g_array_new(false, false, sizeof(SourceLine)), g_array_new(false, false, sizeof(Statement)),
                         g_string_chunk_new(4096)};
    g_autoptr(GHashTable) files = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    Dwarf *dwarf = source_debug_information(module);
    Dwarf_Die unit;
    for (Dwarf_CU *cu = NULL; dwarf && dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &unit, NULL) == 0;)
        read_unit(&(Reading){table, module, files}, &unit);
    g_array_sort(table->statements, by_address);
    return table;
}

void line_table_free(LineTable *table)
{
    if (!table)
        return;
    g_array_unref(table->lines);
    g_array_unref(table->statements);
    g_string_chunk_free(table->paths);
    g_free(table);
}

const Statement *line_table_at(const LineTable *table, uint64_t address, unsigned *count)
{
    const Statement *all = (void *)table->statements->data;
    unsigned first = 0;
    *count = 0;
    if (!g_array_binary_search(table->statements, &(Statement){.address = address}, by_address, &first))
        return NULL;
    while (first > 0 && all[first - 1].address == address)
        first--;
    while (first + *count < table->statements->len && all[first + *count].address == address)
        ++*count;
    return all + first;
}
