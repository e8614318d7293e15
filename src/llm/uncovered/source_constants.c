#include "llm/uncovered/source_constants.h"

#include <string.h>

#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/base/text.h"
#include "llm/harnesses/source_outline.h"

#define INCLUDE "^[ \\t]*#[ \\t]*include[ \\t]*[\"<]((?:[\\w-]+/)*[\\w.+-]+)[\">]"
enum { MOST_FILES = 48, MOST_MACRO_BYTES = 700, MOST_TABLE_BYTES = 2000, WHOLE_ENUM_BYTES = 300 };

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

/* The first definition stands. Takes the text. */
static void define(GHashTable *definitions, const char *name, char *text, size_t most_bytes)
{
    g_autofree char *whole = text;
    if (!name || g_hash_table_contains(definitions, name))
        return;
    g_autofree char *tight = g_regex_replace_literal(text_regex("[ \\t]+"), g_strstrip(whole), -1, 0, " ", 0, NULL);
    g_hash_table_insert(definitions, g_strdup(name),
                        g_strdup_printf("%.*s%s", (int)most_bytes, tight, strlen(tight) > most_bytes ? " ..." : ""));
}

/* Of a long enumeration only the one member is shown, with its value. */
static void define_enumerators(GHashTable *definitions, const Item *item)
{
    g_autofree char *body = text_capture(item->code, "(?s)\\{(.*)\\}");
    g_auto(GStrv) members = g_strsplit(body ? body : "", ",", -1);
    g_autofree char *base = g_strdup("0");
    unsigned steps = 0;
    for (char **member = members; *member; member++, steps++) {
        g_autofree char *name = text_capture(*member, "([A-Za-z_]\\w*)\\s*(?:=|\\z)");
        char *value = text_capture(*member, "(?s)=\\s*(.*\\S)");
        if (value) {
            g_free(base);
            base = value;
            steps = 0;
        }
        char *text = strlen(item->text) <= WHOLE_ENUM_BYTES ? g_strdup(item->text)
                     : steps ? g_strdup_printf("enum { %s = %s + %u };", name ? name : "", base, steps)
                             : g_strdup_printf("enum { %s = %s };", name ? name : "", base);
        define(definitions, name, text, WHOLE_ENUM_BYTES);
    }
}

static void collect(GHashTable *definitions, const SourceFile *file)
{
    g_autoptr(GPtrArray) items = outline_items(file->text ? file->text : "");
    each_of (const Item, item, items) {
        bool is_macro = *item->surface == '#';
        g_autofree char *name =
            text_capture(item->surface, is_macro ? "define\\s+(\\w+)" : "\\A[^(=]*?(\\w+)\\s*(?:\\[[^=]*\\]\\s*)?=");
        /* Literals are blank in an item's code, so the text is taken from where the code starts. */
        const char *text = item->text + strlen(item->text) - MIN(strlen(item->code), strlen(item->text));
        if (name)
            define(definitions, name, g_strdup(text), is_macro ? MOST_MACRO_BYTES : MOST_TABLE_BYTES);
        else if (text_matches(item->surface, "\\benum\\b[^()]*{"))
            define_enumerators(definitions, item);
    }
}

static void append_used(GString *text, GHashTable *definitions, const char *code, size_t most_bytes)
{
    const char *word;
    for (size_t length; (length = source_next_word(&code, &word));) {
        g_autofree char *name = g_strndup(word, length);
        const char *definition = g_hash_table_lookup(definitions, name);
        if (definition && text->len + strlen(definition) < most_bytes && !strstr(text->str, definition))
            g_string_append_printf(text, "%s\n", definition);
        g_hash_table_remove(definitions, name);
    }
}

char *source_constants_in(SourceMap *map, SourceFile *file, const char *code, size_t most_bytes)
{
    g_autoptr(GHashTable) definitions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GPtrArray) files = files_seen_from(map, file);
    each_of (const SourceFile, seen, files)
        collect(definitions, seen);
    GString *text = g_string_new(NULL);
    append_used(text, definitions, code, most_bytes);
    g_autofree char *direct = outline_blank(text->str);
    append_used(text, definitions, direct, most_bytes);
    return g_string_free(text, false);
}
