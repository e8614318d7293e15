#include "engine/blockers/hidden_code.h"

#include "common/base/text.h"
#include "engine/blockers/code_reach.h"
#include "engine/elf/function_names.h"
#include "engine/elf/line_table.h"

enum { NEAR_INSTRUCTIONS = 2000, FAR_INSTRUCTIONS = 30000, MOST_FAR_SEARCHES = 100, NAMED_FUNCTIONS = 3 };

typedef struct {
    LineTable *table;
    uint8_t *has_run; /* for each line */
} ModuleLines;

typedef struct {
    unsigned lines;
    char *text;
} Answer;

struct HiddenCode {
    const Modules *modules;
    GHashTable *covered;
    Reach *reach;
    GHashTable *lines;   /* Module -> ModuleLines */
    GHashTable *answers; /* by destination */
    unsigned far_searches;
};

static void module_lines_free(void *data)
{
    ModuleLines *lines = data;
    line_table_free(lines->table);
    g_free(lines->has_run);
    g_free(lines);
}

static void answer_free(void *data)
{
    g_free(((Answer *)data)->text);
    g_free(data);
}

HiddenCode *hidden_code_new(const Modules *modules, GHashTable *covered)
{
    HiddenCode *hidden = g_new(HiddenCode, 1);
    *hidden =
        (HiddenCode){modules, covered, reach_new(modules), g_hash_table_new_full(NULL, NULL, NULL, module_lines_free),
                     .answers = g_hash_table_new_full(NULL, NULL, NULL, answer_free)};
    return hidden;
}

void hidden_code_free(HiddenCode *hidden)
{
    if (!hidden)
        return;
    reach_free(hidden->reach);
    g_hash_table_unref(hidden->lines);
    g_hash_table_unref(hidden->answers);
    g_free(hidden);
}

static const ModuleLines *lines_of(HiddenCode *hidden, Module *module)
{
    ModuleLines *lines = g_hash_table_lookup(hidden->lines, module);
    if (lines)
        return lines;
    lines = g_new(ModuleLines, 1);
    lines->table = line_table_read(module);
    lines->has_run = g_malloc0(lines->table->lines->len);
    for (unsigned i = 0; i < lines->table->statements->len; i++) {
        const Statement *statement = &g_array_index(lines->table->statements, Statement, i);
        /* On ARM, a place also says in which mode its instruction ran. */
        for (uint64_t tags = 0; tags <= module->arch->address_tags; tags++)
            lines->has_run[statement->line] |=
                g_hash_table_contains(hidden->covered, GSIZE_TO_POINTER(place_in(module, statement->address | tags)));
    }
    g_hash_table_insert(hidden->lines, module, lines);
    return lines;
}

static int by_falling_count(gconstpointer a, gconstpointer b, gpointer counts)
{
    const Symbol *x = *(Symbol *const *)a, *y = *(Symbol *const *)b;
    int order = GPOINTER_TO_INT(g_hash_table_lookup(counts, y)) - GPOINTER_TO_INT(g_hash_table_lookup(counts, x));
    return order ? order : g_strcmp0(x->name, y->name);
}

/* `counts` says how much of the hidden code each Symbol has. */
static void name_functions(GString *text, GHashTable *counts)
{
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    GHashTableIter entries;
    g_hash_table_iter_init(&entries, counts);
    for (gpointer symbol; g_hash_table_iter_next(&entries, &symbol, NULL);)
        g_ptr_array_add(functions, symbol);
    g_ptr_array_sort_with_data(functions, by_falling_count, counts);
    for (unsigned i = 0; i < MIN(functions->len, NAMED_FUNCTIONS); i++) {
        g_autofree char *name = function_short_name(((const Symbol *)functions->pdata[i])->name);
        g_string_append_printf(text, "%s%s", i ? ", " : "; it leads to ", name);
    }
    if (functions->len > NAMED_FUNCTIONS)
        g_string_append_printf(text, " and %u more", functions->len - NAMED_FUNCTIONS);
}

/* Adds the lines that begin at the address and have never run to the set, and returns how many were not in it. */
static unsigned add_new_lines(const ModuleLines *lines, uint64_t address, GHashTable *found, const SourceLine **first)
{
    unsigned count, added = 0;
    const Statement *statements = line_table_at(lines->table, address, &count);
    for (unsigned i = 0; i < count; i++) {
        const SourceLine *line = &g_array_index(lines->table->lines, SourceLine, statements[i].line);
        if (!lines->has_run[statements[i].line] && g_hash_table_add(found, (void *)line)) {
            *first = *first ? *first : line;
            added++;
        }
    }
    return added;
}

static Answer measure(HiddenCode *hidden, Module *module, Place destination)
{
    unsigned most = hidden->far_searches < MOST_FAR_SEARCHES ? FAR_INSTRUCTIONS : NEAR_INSTRUCTIONS;
    g_autoptr(GArray) places = reach_list(hidden->reach, &destination, 1, hidden->covered, most);
    if (places->len == 0)
        return (Answer){0};
    hidden->far_searches += places->len > NEAR_INSTRUCTIONS;
    const ModuleLines *lines = lines_of(hidden, module);
    const Symbol *own = module_function(module, place_address(destination));
    bool has_source = lines->table->statements->len > 0;
    const SourceLine *first = NULL;
    g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL), counts = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < places->len; i++) {
        uint64_t address = place_address(g_array_index(places, Place, i));
        unsigned added = has_source ? add_new_lines(lines, module_shown_address(module, address), found, &first) : 1;
        const Symbol *function = added ? module_function(module, address) : NULL;
        if (function && function != own)
            g_hash_table_insert(counts, (void *)function,
                                GUINT_TO_POINTER(GPOINTER_TO_UINT(g_hash_table_lookup(counts, function)) + added));
    }
    unsigned amount = has_source ? g_hash_table_size(found) : places->len;
    if (amount == 0)
        return (Answer){0};
    GString *text = g_string_new(places->len == most ? "at least " : "");
    g_string_append_printf(text, "%u %s%s", amount, has_source ? "line" : "instruction", plural(amount));
    if (first) {
        g_autofree char *file = g_path_get_basename(first->path);
        g_string_append_printf(text, ", %s %s:%u", amount > 1 ? "starting at" : "at", file, first->number);
    }
    name_functions(text, counts);
    return (Answer){has_source ? amount : blocker_lines_for(amount), g_string_free(text, false)};
}

void hidden_code_describe(HiddenCode *hidden, Place destination, Blocker *record)
{
    Module *module = modules_at(hidden->modules, destination);
    if (!module || !module->arch)
        return;
    Answer *answer = g_hash_table_lookup(hidden->answers, GSIZE_TO_POINTER(destination));
    if (!answer) {
        answer = g_new(Answer, 1);
        *answer = measure(hidden, module, destination);
        g_hash_table_insert(hidden->answers, GSIZE_TO_POINTER(destination), answer);
    }
    record->hidden_lines = answer->lines;
    g_free(record->hides);
    record->hides = g_strdup(answer->text);
}

void hidden_code_describe_entries(unsigned entries, Blocker *record)
{
    record->hidden_lines = entries;
    g_free(record->hides);
    record->hides =
        g_strdup_printf("%u entr%s of a table, which no traced input matches", entries, entries == 1 ? "y" : "ies");
}
