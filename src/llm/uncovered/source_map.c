#include "llm/uncovered/source_map.h"

#include <gelf.h>
#include <string.h>

#include "common/base/lists.h"
#include "common/base/text.h"
#include "engine/describe/source_listing.h"
#include "engine/elf/source_functions.h"
#include "engine/elf/source_lines.h"
#include "llm/harnesses/source_outline.h"
#include "llm/uncovered/module_listing.h"

#define SYSTEM_SOURCE "\\A/usr/(include|lib)"
#define CONDITION_AND_STATEMENT "\\bif\\s*\\(.*\\)\\s*[^\\s{].*;"
enum { MOST_LINES = 1 << 21, MOST_INSTRUCTIONS = 500000, MOST_NAMESAKES = 3 };

static void file_free(void *data)
{
    SourceFile *file = data;
    g_free(file->path);
    g_free(file->name);
    g_free(file->text);
    g_strfreev(file->rows);
    g_strfreev(file->code);
    g_array_unref(file->lines);
    g_ptr_array_unref(file->routines);
    g_free(file);
}

static void routine_free(void *data)
{
    Routine *routine = data;
    g_free(routine->name);
    g_free(routine->key);
    g_clear_pointer(&routine->mentions, g_array_unref);
    g_free(routine);
}

SourceMap *source_map_new(void)
{
    SourceMap *map = g_new(SourceMap, 1);
    *map = (SourceMap){g_hash_table_new_full(g_str_hash, g_str_equal, NULL, file_free),
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref),
                       g_ptr_array_new_with_free_func(routine_free), g_ptr_array_new()};
    return map;
}

void source_map_free(SourceMap *map)
{
    g_hash_table_unref(map->files);
    g_hash_table_unref(map->by_word);
    g_ptr_array_unref(map->routines);
    g_ptr_array_unref(map->pointed);
    g_free(map);
}

/* Takes the text. */
static SourceFile *add_file(SourceMap *map, const char *path, char *text)
{
    SourceFile *file = g_new(SourceFile, 1);
    *file = (SourceFile){g_strdup(path), g_path_get_basename(path), text,
                         .lines = g_array_new(false, true, sizeof(SourceLine)), .routines = g_ptr_array_new()};
    g_autofree char *code = outline_blank(file->text ? file->text : "");
    file->rows = g_strsplit_set(file->text ? file->text : "", "\n", -1);
    file->code = g_strsplit_set(code, "\n", -1);
    file->row_count = g_strv_length(file->rows);
    g_array_set_size(file->lines, file->row_count + 1);
    g_hash_table_insert(map->files, file->path, file);
    return file;
}

SourceFile *source_map_file(SourceMap *map, const char *path)
{
    SourceFile *file = g_hash_table_lookup(map->files, path);
    return file ? file : add_file(map, path, source_file_read(path));
}

size_t source_next_word(const char **at, const char **word)
{
    while (**at) {
        for (*word = *at; g_ascii_isalnum(**at) || **at == '_';)
            ++*at;
        if (*at == *word)
            ++*at;
        else if (!g_ascii_isdigit(**word))
            return (size_t)(*at - *word);
    }
    return 0;
}

static Routine *add_routine(SourceMap *map, SourceFile *file, const char *name, unsigned line)
{
    Routine *routine = g_new(Routine, 1);
    *routine = (Routine){g_utf8_make_valid(name, -1), .file = file, .first = line, .last = line};
    g_autofree char *key = g_strdup_printf("%.200s in %s", name, file->name);
    routine->key = g_utf8_make_valid(key, -1);
    g_ptr_array_add(map->routines, routine);
    char *word = text_capture(name, "(\\w+)(?:<.*>)?(?:\\(|\\z)");
    GPtrArray *namesakes = word ? g_hash_table_lookup(map->by_word, word) : NULL;
    if (word && !namesakes)
        g_hash_table_insert(map->by_word, g_steal_pointer(&word), namesakes = g_ptr_array_new());
    if (namesakes)
        g_ptr_array_add(namesakes, routine);
    g_free(word);
    return routine;
}

/* Conditional compilation can leave braces unmatched, so one in the first column closes a function too. */
static unsigned last_line_of(const SourceFile *file, unsigned first, unsigned next)
{
    int depth = 0;
    for (unsigned line = first; line <= file->row_count && (depth > 0 || line < next); line++)
        for (const char *start = source_code_at(file, line), *at = start; (at = strpbrk(at, "{}")); at++)
            if ((depth += *at == '{' ? 1 : -1) <= 0 || (*at == '}' && at == start))
                return line;
    return file->text ? first : next - 1;
}

typedef struct {
    const SourceFunction *function;
    SourceFile *file;
    unsigned line;
} Declared;

static int by_position(const void *first, const void *second)
{
    const Declared *a = first, *b = second;
    return a->file != b->file ? strcmp(a->file->path, b->file->path) : (a->line > b->line) - (a->line < b->line);
}

static GArray *locate_in_source(SourceMap *map, const GPtrArray *functions)
{
    GArray *all = g_array_new(false, false, sizeof(Declared));
    each_of (const SourceFunction, function, functions) {
        const char *colon = strrchr(function->source, ':');
        g_autofree char *path = g_strndup(function->source, (size_t)(colon - function->source));
        Declared declared = {function, source_map_file(map, path), (unsigned)g_ascii_strtoull(colon + 1, NULL, 10)};
        if (declared.line > 0 && declared.line < MOST_LINES)
            g_array_append_val(all, declared);
    }
    g_array_sort(all, by_position);
    return all;
}

static GArray *locate_in_disassembly(SourceMap *map, const Module *module, const GPtrArray *functions, GArray *probes)
{
    GArray *all = g_array_new(false, false, sizeof(Declared));
    g_autoptr(GArray) blocks = g_array_new(false, false, sizeof(BlockStart));
    GString *text = g_string_new(NULL);
    unsigned line = 1;
    each_of (const SourceFunction, function, functions) {
        if (line >= MOST_INSTRUCTIONS)
            continue;
        g_array_append_vals(all, &(Declared){function, NULL, line}, 1);
        line = module_listing_append(text, module, function, line, blocks);
    }
    SourceFile *file = add_file(map, module->path, g_string_free(text, false));
    file->is_disassembly = true;
    for (unsigned i = 0; i < all->len; i++)
        g_array_index(all, Declared, i).file = file;
    for (unsigned i = 0; i < blocks->len; i++) {
        const BlockStart *block = &g_array_index(blocks, BlockStart, i);
        g_array_append_vals(probes, &(Probe){block->address, file, block->line}, 1);
    }
    return all;
}

static SourceLine *make_line(SourceFile *file, unsigned number)
{
    g_array_set_size(file->lines, MAX(file->lines->len, number + 1));
    return source_line_at(file, number);
}

/* Lambdas, and the instances of a template, belong to the function whose lines they share. */
static void add_routines(SourceMap *map, const GArray *all, GHashTable *by_address)
{
    for (const Declared *at = (Declared *)(void *)all->data, *end = at + all->len; at < end; at++) {
        SourceFile *file = at->file;
        Routine *routine = make_line(file, at->line)->routine;
        if (!routine) {
            routine = add_routine(map, file, at->function->name, at->line);
            unsigned next =
                at + 1 < end && at[1].file == file ? MAX(at[1].line, at->line + 1) : MAX(file->row_count, at->line) + 1;
            routine->last = last_line_of(file, at->line, next);
            g_ptr_array_add(file->routines, routine);
            for (unsigned line = routine->first; line <= routine->last; line++)
                make_line(file, line)->routine = routine;
        }
        for (unsigned i = 0; i < at->function->places->len; i++)
            g_hash_table_insert(
                by_address, GSIZE_TO_POINTER(place_address(g_array_index(at->function->places, Place, i))), routine);
    }
}

/* `files` remembers the answers, since a unit names few files many times. */
static SourceFile *file_of_row(SourceMap *map, Dwarf_Die *unit, Dwarf_Line *row, GHashTable *files)
{
    const char *name = dwarf_linesrc(row, NULL, NULL);
    gpointer file = NULL;
    if (!name || g_hash_table_lookup_extended(files, name, NULL, &file))
        return file;
    g_autofree char *path = source_path(unit, name);
    file = text_matches(path, SYSTEM_SOURCE) ? NULL : source_map_file(map, path);
    g_hash_table_insert(files, (char *)name, file);
    return file;
}

/* Compilers mark no statement for the second part of a line, so there every row counts. */
static bool is_probed(SourceFile *file, unsigned number, Dwarf_Line *row)
{
    const char *code = source_code_at(file, number);
    SourceLine *line = make_line(file, number);
    bool starts_statement = false;
    line->has_two_parts = line->has_two_parts || (strstr(code, "if") && text_matches(code, CONDITION_AND_STATEMENT));
    return line->has_two_parts || (dwarf_linebeginstatement(row, &starts_statement) == 0 && starts_statement);
}

/* A unit without any of the author's functions is the fuzzer's or a sanitizer's. */
static void add_rows(SourceMap *map, const Module *module, Dwarf_Die *unit, GArray *probes)
{
    Dwarf_Lines *rows;
    size_t count = 0;
    unsigned before = probes->len;
    bool is_authors = false;
    g_autoptr(GHashTable) files = g_hash_table_new(NULL, NULL);
    if (dwarf_getsrclines(unit, &rows, &count) != 0)
        return;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, i);
        Dwarf_Addr address;
        int number;
        bool ends = true;
        dwarf_lineendsequence(row, &ends);
        if (ends || dwarf_lineaddr(row, &address) != 0 || dwarf_lineno(row, &number) != 0 || number <= 0 ||
            number >= MOST_LINES || dwarf_haspc(unit, address) <= 0 || !module_function(module, address))
            continue;
        SourceFile *file = file_of_row(map, unit, row, files);
        is_authors |= file && file->routines->len > 0;
        if (file && is_probed(file, (unsigned)number, row))
            g_array_append_vals(probes, &(Probe){address, file, (unsigned)number}, 1);
    }
    if (!is_authors)
        g_array_set_size(probes, before);
}

static void count_probe(SourceMap *map, Module *module, const Probe *probe)
{
    SourceFile *file = probe->file;
    SourceLine *line = source_line_at(file, probe->line);
    if (!line->routine) {
        g_autofree char *name = file->remainder ? NULL : source_function(module, probe->address);
        if (!file->remainder)
            file->remainder = add_routine(map, file, name ? name : file->name, probe->line);
        line->routine = file->remainder;
        line->routine->first = MIN(line->routine->first, probe->line);
        line->routine->last = MAX(line->routine->last, probe->line);
    }
    line->routine->size += line->probes++ == 0;
}

/* A pointer stands in a section of data or, in a program that can be moved, in a relocation. */
static void find_pointers(SourceMap *map, const Module *module, GHashTable *by_address)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(module->elf, section)) && gelf_getshdr(section, &header);) {
        bool holds_data = (header.sh_type == SHT_PROGBITS || header.sh_type == SHT_RELA) &&
                          (header.sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) == SHF_ALLOC;
        const Elf_Data *data = holds_data ? elf_getdata(section, NULL) : NULL;
        uint64_t word;
        for (size_t at = 0; data && data->d_buf && at + sizeof word <= data->d_size; at += sizeof word) {
            memcpy(&word, (const char *)data->d_buf + at, sizeof word);
            Routine *routine = g_hash_table_lookup(by_address, GSIZE_TO_POINTER(word));
            if (routine)
                g_ptr_array_add(map->pointed, routine);
        }
    }
}

static int by_address_of_probe(const void *first, const void *second)
{
    const Probe *a = first, *b = second;
    return (a->address > b->address) - (a->address < b->address);
}

GArray *source_map_add(SourceMap *map, Module *module)
{
    GArray *probes = g_array_new(false, false, sizeof(Probe));
    g_autoptr(GPtrArray) functions = source_functions_of(module);
    bool has_source = functions->len > 0 && ((const SourceFunction *)functions->pdata[0])->source;
    g_autoptr(GArray) declared =
        has_source ? locate_in_source(map, functions) : locate_in_disassembly(map, module, functions, probes);
    g_autoptr(GHashTable) by_address = g_hash_table_new(NULL, NULL);
    add_routines(map, declared, by_address);
    Dwarf *dwarf = has_source ? source_debug_information(module) : NULL;
    Dwarf_Die unit;
    for (Dwarf_CU *cu = NULL; dwarf && dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &unit, NULL) == 0;)
        add_rows(map, module, &unit, probes);
    g_array_sort(probes, by_address_of_probe);
    for (unsigned i = 0; i < probes->len; i++)
        count_probe(map, module, &g_array_index(probes, Probe, i));
    find_pointers(map, module, by_address);
    return probes;
}

/* A function of the same file hides its namesakes. */
static void add_mentions(Routine *routine, unsigned line, bool is_call, const GPtrArray *namesakes)
{
    bool has_own = false;
    each_of (const Routine, other, namesakes)
        has_own |= other->file == routine->file;
    each_of (Routine, other, namesakes)
        if (other != routine && (has_own ? other->file == routine->file : namesakes->len <= MOST_NAMESAKES))
            g_array_append_vals(routine->mentions, &(Mention){line, other, is_call}, 1);
}

const GArray *source_map_mentions(const SourceMap *map, Routine *routine)
{
    if (routine->mentions)
        return routine->mentions;
    routine->mentions = g_array_new(false, false, sizeof(Mention));
    bool has_methods = !g_str_has_suffix(routine->file->name, ".c");
    g_autoptr(GString) name = g_string_new(NULL);
    for (unsigned line = routine->first; line <= MIN(routine->last, routine->file->row_count); line++) {
        const char *start = source_code_at(routine->file, line), *at = start, *word;
        for (size_t length; (length = source_next_word(&at, &word));) {
            bool is_member = word > start && strchr(".>", word[-1]);
            g_string_append_len(g_string_truncate(name, 0), word, (gssize)length);
            bool is_call = routine->file->is_disassembly || strspn(at + strspn(at, " \t"), "(<") > 0;
            if (has_methods || !is_member)
                add_mentions(routine, line, is_call, g_hash_table_lookup(map->by_word, name->str));
        }
    }
    return routine->mentions;
}
