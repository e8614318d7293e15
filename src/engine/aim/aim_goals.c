#include "engine/aim/aim_goals.h"

#include <string.h>

#include "common/base/error.h"
#include "common/base/lists.h"
#include "common/base/text.h"
#include "engine/aim/code_scan.h"
#include "engine/elf/function_names.h"
#include "engine/elf/source_functions.h"
#include "engine/elf/source_lines.h"

/* Template arguments and a tag may follow; then the parameters, or GCC's suffix for a part or copy. */
#define AFTER_A_NAME "\\A(?:\\[abi:\\w+\\])?(<(?:[^<>]|(?1))*>)?(?:[(.]| const\\z|\\z)"
enum { LINES_AFTER_REMOVAL = 8 };

/* A row of a line table. */
typedef struct {
    unsigned line;
    bool is_statement;
    Place place;
} Row;

static void goal_free(void *data)
{
    Goal *goal = data;
    g_free(goal->name);
    g_free(goal->source);
    g_array_unref(goal->places);
    g_free(goal);
}

static Goal *add_goal(GPtrArray *goals, const char *name)
{
    Goal *goal = g_new(Goal, 1);
    *goal = (Goal){g_strdup(name), NULL, g_array_new(false, false, sizeof(Place))};
    g_ptr_array_add(goals, goal);
    return goal;
}

static void add_place(Goal *goal, Place place)
{
    g_array_append_val(goal->places, place);
}

/* Without an address that fits the program, it is sought in the libraries. */
static bool find_address(Goal *goal, const Address *address, const GPtrArray *modules, GError **error)
{
    g_autofree char *wanted = address->file ? g_path_get_basename(address->file) : NULL;
    each_of (const Module, module, modules) {
        g_autofree char *name = g_path_get_basename(module->path);
        if ((wanted ? g_str_has_prefix(name, wanted) : !module->is_runtime) &&
            module_code(module, address->address, &(size_t){0})) {
            add_place(goal, plain_place(module, address->address));
            return true;
        }
    }
    return fail_usage(error, "the target has no code at %s; give an address as objdump or aafl explain shows it",
                      goal->name);
}

bool function_has_name(const char *demangled, const char *wanted)
{
    for (const char *at = demangled; at && (at = strstr(at, wanted)); at++) {
        int depth = 0;
        for (const char *earlier = demangled; earlier < at; earlier++)
            depth += (*earlier == '(' || *earlier == '<') - (*earlier == ')' || *earlier == '>');
        if (depth == 0 && (at == demangled || strchr(" :", at[-1])) && text_matches(at + strlen(wanted), AFTER_A_NAME))
            return true;
    }
    return false;
}

static void find_function_in(Goal *goal, Module *module, GPtrArray *names)
{
    g_autoptr(GPtrArray) functions = source_functions_of(module);
    each_of (const SourceFunction, function, functions) {
        g_ptr_array_add(names, g_strdup(function->name));
        for (unsigned i = 0; i < function->places->len && function_has_name(function->name, goal->name); i++)
            add_place(goal, plain_place(module, place_address(g_array_index(function->places, Place, i))));
    }
    for (unsigned i = 0; i < module->functions->len; i++) {
        const Symbol *symbol = &g_array_index(module->functions, Symbol, i);
        g_autofree char *name = function_full_name(symbol->name);
        if (g_str_equal(symbol->name, goal->name) || function_has_name(name, goal->name))
            add_place(goal, plain_place(module, symbol->address));
    }
}

static bool find_function(Goal *goal, const Address *address, const GPtrArray *modules, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    each_of (Module, module, modules)
        if (!module->is_runtime)
            find_function_in(goal, module, names);
    if (goal->places->len > 0 || (address->address && find_address(goal, address, modules, NULL)))
        return true;
    if (names->len == 0)
        return fail_usage(error, "the target has no symbols in which to find %s; give an address, or do not strip it",
                          goal->name);
    g_ptr_array_add(names, NULL);
    return fail_usage(error, "the target has no function %s; the nearest name is %s", goal->name,
                      text_nearest(goal->name, (const char *const *)names->pdata));
}

/* `files` maps the path of each source file that has one of the base names to its Rows. */
static void read_unit(GHashTable *files, GHashTable *base_names, const Module *module, Dwarf_Die *unit)
{
    Dwarf_Lines *lines;
    size_t count = 0;
    const char *last_file = NULL;
    GArray *rows = NULL;
    for (size_t i = 0, known = dwarf_getsrclines(unit, &lines, &count) == 0 ? count : 0; i < known; i++) {
        Dwarf_Line *line = dwarf_onesrcline(lines, i);
        const char *file = dwarf_linesrc(line, NULL, NULL);
        if (file && file != last_file) {
            const char *slash = strrchr(last_file = file, '/');
            g_autofree char *path =
                g_hash_table_contains(base_names, slash ? slash + 1 : file) ? source_path(unit, file) : NULL;
            rows = path ? g_hash_table_lookup(files, path) : NULL;
            if (path && !rows)
                g_hash_table_insert(files, g_steal_pointer(&path), rows = g_array_new(false, false, sizeof(Row)));
        }
        Dwarf_Addr address;
        int number;
        bool ends, is_statement;
        /* The linker leaves small addresses for the code that it has dropped. */
        if (file && rows && dwarf_lineaddr(line, &address) == 0 && dwarf_lineno(line, &number) == 0 && number > 0 &&
            dwarf_lineendsequence(line, &ends) == 0 && !ends && dwarf_linebeginstatement(line, &is_statement) == 0 &&
            module_code(module, address, &(size_t){0}))
            g_array_append_vals(rows, &(Row){(unsigned)number, is_statement, plain_place(module, address)}, 1);
    }
}

/* Of one line, the rows that begin a statement come first. */
static int by_line(gconstpointer a, gconstpointer b)
{
    const Row *x = a, *y = b;
    return x->line != y->line ? (x->line > y->line) - (x->line < y->line) : y->is_statement - x->is_statement;
}

static void sort_rows(G_GNUC_UNUSED void *path, void *rows, G_GNUC_UNUSED void *data)
{
    g_array_sort(rows, by_line);
}

/* Each of `lines` is FILE:LINE. */
static GHashTable *read_line_tables(char *const *lines, const GPtrArray *modules)
{
    g_autoptr(GHashTable) base_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (; *lines; lines++) {
        g_autofree char *file = g_strndup(*lines, (size_t)(strrchr(*lines, ':') - *lines));
        g_hash_table_add(base_names, g_path_get_basename(file));
    }
    GHashTable *files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    each_of (Module, module, modules) {
        Dwarf *dwarf = module->is_runtime ? NULL : source_debug_information(module);
        Dwarf_Die unit;
        for (Dwarf_CU *cu = NULL; dwarf && dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &unit, NULL) == 0;)
            read_unit(files, base_names, module, &unit);
    }
    g_hash_table_foreach(files, sort_rows, NULL);
    return files;
}

/* How many components two paths end in alike. */
static unsigned common_ending(const char *one, const char *other)
{
    g_auto(GStrv) a = g_strsplit(one, "/", -1), b = g_strsplit(other, "/", -1);
    unsigned i = g_strv_length(a), j = g_strv_length(b), count = 0;
    while (i > 0 && j > 0 && g_str_equal(a[--i], b[--j]))
        count++;
    return count;
}

/* The paths among `files` that end most like this one, in at least so many components. Borrows them. */
static GPtrArray *best_paths(GHashTable *files, const char *file, unsigned least)
{
    GPtrArray *paths = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, files);
    for (gpointer path; g_hash_table_iter_next(&iterator, &path, NULL);) {
        unsigned count = common_ending(path, file);
        if (count > least)
            g_ptr_array_set_size(paths, 0);
        least = MAX(least, count);
        if (count == least)
            g_ptr_array_add(paths, path);
    }
    return paths;
}

/* The index of the first row of that line or a later one. */
static unsigned first_row(const GArray *rows, unsigned line)
{
    unsigned low = 0, high = rows->len;
    while (low < high) {
        unsigned middle = (low + high) / 2;
        if (g_array_index(rows, Row, middle).line < line)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* 0 if there is none. */
static unsigned next_line_with_code(const GArray *rows, unsigned line)
{
    unsigned index = first_row(rows, line);
    return index < rows->len ? g_array_index(rows, Row, index).line : 0;
}

/* An optimiser moves single instructions of a line ahead of the checks before it, but not its statements. */
static void add_line(Goal *goal, const char *path, const GArray *rows, unsigned line)
{
    const Row *first = &g_array_index(rows, Row, first_row(rows, line)), *end = &g_array_index(rows, Row, rows->len);
    for (const Row *row = first; row < end && row->line == line && row->is_statement == first->is_statement; row++)
        add_place(goal, row->place);
    g_free(goal->source);
    goal->source = g_strdup_printf("%s:%u", path, line);
}

static bool fail_without_source(const char *what, const GPtrArray *modules, GError **error)
{
    each_of (Module, module, modules)
        if (!module->is_runtime && source_debug_information(module))
            return fail_usage(error, "the target has no code from %s; check the name, and that it was built with -g",
                              what);
    return fail_usage(error, "the target has no source lines in which to find %s; build it with -g", what);
}

static bool find_line(Goal *goal, const Address *address, const GPtrArray *modules, bool *may_come, GError **error)
{
    g_autoptr(GHashTable) files = read_line_tables(WORDS(goal->name), modules);
    g_autoptr(GPtrArray) paths = best_paths(files, address->file, 1);
    if (paths->len == 0)
        return fail_without_source(address->file, modules, error);
    unsigned next = 0;
    each_of (const char, path, paths) {
        next = next_line_with_code(g_hash_table_lookup(files, path), address->line);
        if (next == address->line)
            add_line(goal, path, g_hash_table_lookup(files, path), next);
    }
    if (goal->places->len > 0)
        return true;
    *may_come = false;
    return next ? fail_usage(error, "the target has no code for %s; the next line with code is %u", goal->name, next)
                : fail_usage(error, "the target has no code for %s, or for any later line", goal->name);
}

/* A source path must end in all of the patch's but its first folder, such as git's b/. Returns whether any did. */
static bool add_changed_lines(GPtrArray *goals, GHashTable *files, char *const *lines)
{
    bool has_file = false;
    g_autofree char *file = NULL;
    g_autoptr(GPtrArray) paths = NULL;
    for (unsigned last = 0; *lines; lines++) {
        char *colon = strrchr(*lines, ':'), *mark;
        unsigned line = (unsigned)g_ascii_strtoull(colon + 1, &mark, 10);
        g_autofree char *named = g_strndup(*lines, (size_t)(colon - *lines));
        if (!paths || !g_str_equal(named, file)) {
            g_clear_pointer(&paths, g_ptr_array_unref);
            paths = best_paths(files, named, MAX(common_ending(named, named), 2) - 1);
            has_file |= paths->len > 0;
            g_free(file);
            file = g_steal_pointer(&named);
            last = 0;
        }
        const GArray *rows = paths->len == 1 ? g_hash_table_lookup(files, paths->pdata[0]) : NULL;
        unsigned next = rows ? next_line_with_code(rows, line) : 0;
        if (next <= last || next > line + (*mark == '+' ? LINES_AFTER_REMOVAL : 0))
            continue;
        g_autofree char *name = g_strdup_printf("%s:%u", file + (text_matches(file, "\\A[b.]/") ? 2 : 0), last = next);
        add_line(add_goal(goals, name), paths->pdata[0], rows, next);
    }
    return has_file;
}

static bool find_patch(GPtrArray *goals, const char *text, char *const *lines, const GPtrArray *modules, GError **error)
{
    g_autoptr(GHashTable) files = read_line_tables(lines, modules);
    bool has_file = add_changed_lines(goals, files, lines);
    g_autofree char *what = g_strconcat("the files that ", text, " changes", NULL);
    if (g_hash_table_size(files) == 0)
        return fail_without_source(what, modules, error);
    if (!has_file) {
        g_autoptr(GList) namesakes = g_list_sort(g_hash_table_get_keys(files), (GCompareFunc)g_strcmp0);
        return fail_usage(error, "the target has no code from %s; it has %s, which is in another folder", what,
                          (const char *)namesakes->data);
    }
    return goals->len > 0 ||
           fail_usage(error, "the target has no code for any line that %s changes; build it from the patched source",
                      text);
}

static bool loads_libraries(const GPtrArray *modules)
{
    each_of (const Module, module, modules) {
        for (unsigned i = 0; i < module->slots->len && !module->is_runtime; i++) {
            if (g_str_equal(g_array_index(module->slots, Symbol, i).name, "dlopen"))
                return true;
        }
    }
    return false;
}

GPtrArray *aim_goals_find(const Address *address, const char *text, char *const *changed_lines, Modules *modules,
                          bool *may_come, GError **error)
{
    g_autoptr(GPtrArray) goals = g_ptr_array_new_with_free_func(goal_free);
    *may_come = loads_libraries(modules->list);
    g_autofree char *function = g_strndup(text, strlen(text) - (g_str_has_suffix(text, "()") ? 2 : 0));
    bool found = !address            ? find_patch(goals, text, changed_lines, modules->list, error)
                 : address->function ? find_function(add_goal(goals, function), address, modules->list, error)
                 : address->line     ? find_line(add_goal(goals, text), address, modules->list, may_come, error)
                                     : find_address(add_goal(goals, text), address, modules->list, error);
    return found ? g_steal_pointer(&goals) : NULL;
}
