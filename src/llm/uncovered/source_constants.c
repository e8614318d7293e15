#include "llm/uncovered/source_constants.h"

#include <string.h>

#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/base/text.h"
#include "llm/harnesses/source_outline.h"

#define INCLUDE "^[ \\t]*#[ \\t]*include[ \\t]*[\"<]((?:[\\w-]+/)*[\\w.+-]+)[\">]"
#define MACRO "\\A#\\s*define\\s+(\\w+)"
#define VARIABLE "\\A[\\w\\s*:{}]*?(\\w+)\\s*(?:\\[[^=]*\\]\\s*)?="
/* The first two forms are a directive and a macro's call, after which members cannot be counted. */
#define ENUMERATOR                                                                                                     \
    "#.*|\\w+\\s*\\(|([A-Za-z_]\\w*)\\s*(?:=\\s*((?:[^,(){}#]|(\\((?:[^()]++|(?3))*\\)))++))?(?=\\s*[,}#])"
#define CAST "\\([A-Za-z_][\\w\\s]*\\**\\)(?=\\s*[-~(\\w'\"])"
#define CONDITION "\\b(if|while|switch|case)\\b|[=!]=|&&|\\|\\|"
enum { MOST_FILES = 48, MOST_VALUE_BYTES = 400, MOST_TABLE_BYTES = 2000, MOST_CONSTANTS = 40, MOST_DEPTH = 4 };

typedef struct {
    char *text; /* a value, or a variable's whole definition; NULL if the name is not to be shown */
    bool is_variable;
} Definition;

typedef struct {
    SourceMap *map;
    GHashTable *definitions; /* SourceFile -> name -> Definition */
    GHashTable *seen_from;   /* SourceFile -> GPtrArray of the SourceFiles that it includes */
    GHashTable *shown;       /* Definitions */
    GString *text;
    size_t most_bytes;
} Constants;

/* Those that hold a function of the target. */
static GPtrArray *source_directories(const SourceMap *map)
{
    GPtrArray *directories = g_ptr_array_new_with_free_func(g_free);
    GHashTableIter files;
    g_hash_table_iter_init(&files, map->files);
    for (const SourceFile *file; g_hash_table_iter_next(&files, NULL, (void **)&file);) {
        g_autofree char *directory = g_path_get_dirname(file->path);
        if (file->routines->len && !g_ptr_array_find_with_equal_func(directories, directory, g_str_equal, NULL))
            g_ptr_array_add(directories, g_steal_pointer(&directory));
    }
    g_ptr_array_sort(directories, text_compare_pointed);
    return directories;
}

static SourceFile *find_header(SourceMap *map, const SourceFile *includer, const char *name, const GPtrArray *others)
{
    g_autofree char *own = g_path_get_dirname(includer->path);
    for (unsigned i = 0; i <= others->len; i++) {
        for (char **below = WORDS(".", "include", "../include"); *below; below++) {
            g_autofree char *joined = path_join(i ? (const char *)others->pdata[i - 1] : own, *below, name);
            g_autofree char *path = g_canonicalize_filename(joined, NULL);
            if (!g_str_has_prefix(path, "/usr/include/") && g_file_test(path, G_FILE_TEST_IS_REGULAR))
                return source_map_file(map, path);
        }
    }
    return NULL;
}

static GPtrArray *files_seen_from(SourceMap *map, SourceFile *file)
{
    g_autoptr(GPtrArray) directories = source_directories(map);
    GPtrArray *files = g_ptr_array_new();
    g_ptr_array_add(files, file);
    for (unsigned i = 0; i < files->len; i++) {
        text_each_match (match, ((const SourceFile *)files->pdata[i])->text, INCLUDE) {
            g_autofree char *name = g_match_info_fetch(match, 1);
            if (files->len < MOST_FILES)
                list_include(files, find_header(map, files->pdata[i], name, directories));
        }
    }
    return files;
}

static void definition_free(void *data)
{
    g_free(((Definition *)data)->text);
    g_free(data);
}

/* Takes the text. */
static void define(GHashTable *definitions, const char *name, char *text, bool is_variable)
{
    g_autofree char *own = text;
    Definition *known = g_hash_table_lookup(definitions, name);
    if (!known)
        g_hash_table_insert(definitions, g_strdup(name),
                            g_memdup2(&(Definition){g_steal_pointer(&own), is_variable}, sizeof(Definition)));
    else if (g_strcmp0(known->text, own) != 0)
        g_clear_pointer(&known->text, g_free);
}

/* That part of the item's code on one line, with its literals, which are blank in the code. */
static char *text_between(const Item *item, size_t start, size_t end)
{
    const char *text = item->text + strlen(item->text) - strlen(item->code);
    GString *line = g_string_new(NULL);
    char quote = 0;
    for (size_t i = start; i < end; i++) {
        char sign = item->code[i];
        if (quote || !(g_ascii_isspace(sign) || sign == '\\'))
            g_string_append_c(line, text[i]);
        else if (line->len && line->str[line->len - 1] != ' ')
            g_string_append_c(line, ' ');
        if (sign == '"' || sign == '\'')
            quote = !quote ? sign : quote == sign ? 0 : quote;
    }
    return g_strchomp(g_string_free(line, false));
}

static char *value_after(const char *base, unsigned steps)
{
    char *end;
    gint64 number = g_ascii_strtoll(base, &end, 0);
    if (steps == 0)
        return g_strdup(base);
    return *end || number > G_MAXINT32 ? g_strdup_printf("(%s) + %u", base, steps)
                                       : g_strdup_printf("%" G_GINT64_FORMAT, number + steps);
}

static void define_enumerators(GHashTable *definitions, const Item *item)
{
    /* The numbers that Bison gives to tokens stand in no input. */
    bool is_hidden = text_matches(item->surface, "\\benum\\s+\\w+tokentype\\b");
    size_t body = strcspn(item->code, "{");
    g_autofree char *base = g_strdup("0");
    unsigned steps = 0;
    text_each_match (match, item->code + body, ENUMERATOR) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        int start = -1, end = -1;
        bool is_member = name && *name, has_value = g_match_info_fetch_pos(match, 2, &start, &end) && start >= 0;
        if (!is_member || has_value) {
            g_free(base);
            base = is_member ? text_between(item, body + (size_t)start, body + (size_t)end) : NULL;
            steps = 0;
        }
        if (is_member)
            define(definitions, name, base && !is_hidden ? value_after(base, steps++) : NULL, false);
    }
}

static void define_item(GHashTable *definitions, const Item *item)
{
    g_autoptr(GMatchInfo) macro = text_first_match(item->code, MACRO);
    int end;
    if (g_match_info_matches(macro) && g_match_info_fetch_pos(macro, 1, NULL, &end)) {
        g_autofree char *name = g_match_info_fetch(macro, 1);
        define(definitions, name, item->code[end] == '(' ? NULL : text_between(item, (size_t)end, strlen(item->code)),
               false);
        return;
    }
    g_autofree char *variable = text_capture(item->surface, VARIABLE);
    if (variable && text_matches(item->surface, "\\A[^=]*(\\bconst(expr)?\\b|\\[)|=\\s*\""))
        define(definitions, variable, text_between(item, 0, strlen(item->code)), true);
    else if (text_matches(item->surface, "\\A[\\w\\s]*\\benum\\b[^()]*{"))
        define_enumerators(definitions, item);
}

static const Definition *defined_in(Constants *constants, SourceFile *file, const char *name)
{
    GHashTable *definitions = g_hash_table_lookup(constants->definitions, file);
    if (!definitions) {
        definitions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, definition_free);
        g_hash_table_insert(constants->definitions, file, definitions);
        g_autoptr(GPtrArray) items = outline_items(file->text ? file->text : "");
        each_of (const Item, item, items)
            define_item(definitions, item);
    }
    return g_hash_table_lookup(definitions, name);
}

/* The file's own definition, or else the one that its headers agree on. */
static const Definition *look_up(Constants *constants, SourceFile *file, const char *name)
{
    const Definition *found = defined_in(constants, file, name);
    if (found)
        return found->text ? found : NULL;
    if (!g_hash_table_contains(constants->seen_from, file))
        g_hash_table_insert(constants->seen_from, file, files_seen_from(constants->map, file));
    each_of (SourceFile, header, g_hash_table_lookup(constants->seen_from, file)) {
        const Definition *other = defined_in(constants, header, name);
        if (other && (!other->text || (found && !g_str_equal(found->text, other->text))))
            return NULL;
        found = found ? found : other;
    }
    return found;
}

/* Whether it is made of literals and other constants, with casts and calls such as TAG('a', 'b') around them. */
static bool is_constant(Constants *constants, SourceFile *file, const Definition *definition, int depth)
{
    if (!definition || definition->is_variable)
        return definition != NULL;
    if (depth == MOST_DEPTH || strlen(definition->text) > MOST_VALUE_BYTES)
        return false;
    g_autofree char *blank = outline_blank(definition->text);
    g_autofree char *code = g_regex_replace_literal(text_regex(CAST), blank, -1, 0, " ", 0, NULL);
    bool has_value = text_matches(code, "\\b\\d|[\"']");
    const char *at = code, *word;
    for (size_t length; (length = source_next_word(&at, &word));) {
        g_autofree char *name = g_strndup(word, length);
        if (*name != '_' && *at && strchr("(\"'", *at))
            continue;
        if (!is_constant(constants, file, look_up(constants, file, name), depth + 1))
            return false;
        has_value = true;
    }
    return has_value && !strpbrk(code, ";{");
}

/* A table of numbers is of no use in part. Nor is one to the row that only links to another of its rows. */
static bool is_useful(const Definition *definition, const char *use)
{
    return !definition->is_variable ||
           (!text_matches(use, "\\A&\\w+\\[\\d") &&
            (strlen(definition->text) <= MOST_TABLE_BYTES || strchr(definition->text, '"')));
}

/* Each constant is followed by those that its value names. */
static void append_used(Constants *constants, SourceFile *file, const char *code)
{
    const char *start = code, *word;
    for (size_t length; (length = source_next_word(&code, &word));) {
        g_autofree char *name = g_strndup(word, length);
        bool is_member = word > start && (word[-1] == '.' || (word > start + 1 && memcmp(word - 2, "->", 2) == 0));
        if (is_member || g_hash_table_size(constants->shown) == MOST_CONSTANTS ||
            g_strv_contains((const char *const *)WORDS("TRUE", "FALSE", "true", "false", "NULL"), name))
            continue;
        const Definition *definition = look_up(constants, file, name);
        if (g_hash_table_contains(constants->shown, definition) || !is_constant(constants, file, definition, 0) ||
            !is_useful(definition, word - (word > start)))
            continue;
        g_autofree char *line = definition->is_variable
                                    ? g_strdup_printf("%.*s%s\n", MOST_TABLE_BYTES, definition->text,
                                                      strlen(definition->text) > MOST_TABLE_BYTES ? " ..." : "")
                                    : g_strdup_printf("%s = %s\n", name, definition->text);
        if (constants->text->len + strlen(line) > constants->most_bytes)
            continue;
        g_hash_table_add(constants->shown, (void *)definition);
        g_string_append(constants->text, line);
        g_autofree char *value = outline_blank(line);
        append_used(constants, file, value);
    }
}

char *source_constants_in(SourceMap *map, const GArray *lines, size_t most_bytes)
{
    g_autoptr(GHashTable) definitions = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    g_autoptr(GHashTable) seen_from = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) shown = g_hash_table_new(NULL, NULL);
    Constants constants = {map, definitions, seen_from, shown, g_string_new(NULL), most_bytes};
    /* Those in conditions go first, since an input has to match them. */
    for (unsigned i = 0; i < 2 * lines->len; i++) {
        const ShownLine *line = &g_array_index(lines, ShownLine, i % lines->len);
        const char *code = source_code_at(line->file, line->number);
        bool is_condition = !source_line_at(line->file, line->number)->routine || text_matches(code, CONDITION);
        if (!line->file->is_disassembly && is_condition == (i < lines->len) && !text_matches(code, "\\A\\s*#"))
            append_used(&constants, line->file, code);
    }
    return g_string_free(constants.text, false);
}
