#include "harness/library/build_products.h"

#include <glib/gstdio.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/base/text.h"
#include "harness/library/source_tree.h"
#include "harness/library/toolchain.h"

#define MOST_COMMAND_BYTES (4 << 20)

typedef struct {
    json_object *build;
    json_object *objects; /* {the path of an object file: its source} */
} ProductScan;

static void add_library(json_object *build, const char *word)
{
    bool is_foreign = text_matches(word, "^/.*\\.(a|so[.\\d]*)$") && !path_within(word, json_text(build, "work"));
    if (is_foreign ||
        (text_matches(word, "^(-l[\\w+.-]+|-L/.*|-pthread|-fopenmp)$") && !strstr(word, json_text(build, "work"))))
        json_include_text(json_list(build, "libs"), word);
}

/* Harnesses must be linked with the sanitizers that the build chose for itself. */
static void add_sanitizer(json_object *build, const char *word)
{
    if (!g_str_has_prefix(word, "-fsanitize=") || g_str_equal(word, TOOLCHAIN_UNDEFINED_FLAG))
        return;
    g_auto(GStrv) names = g_strsplit(word + strlen("-fsanitize="), ",", -1);
    for (char **name = names; *name; name++) {
        g_autofree char *flag = g_strconcat("-fsanitize=", *name, NULL);
        if (g_str_equal(*name, "memory"))
            json_include_text(json_list(build, "sanitizer_flags"), "-fno-sanitize=address");
        if (!text_matches(*name, "^(address|leak|fuzzer.*)$"))
            json_include_text(json_list(build, "sanitizer_flags"), flag);
    }
}

/* Keeps what decides how a source is parsed, with paths made absolute. Returns how many words that took. */
static int take_flag(json_object *flags, char **word, const char *directory)
{
    g_autofree char *option =
        text_capture(*word, "^(-I|-D|-U|-isystem|-iquote|-include$|-std=|-f(?:no-)?(?:rtti|exceptions)$)");
    if (!option)
        return 0;
    bool is_apart = !(*word)[strlen(option)] && option[1] != 'f' && word[1];
    const char *value = is_apart ? word[1] : *word + strlen(option);
    g_autofree char *path = g_ascii_tolower(option[1]) == 'i' ? g_canonicalize_filename(value, directory) : NULL;
    g_autofree char *flag = g_strconcat(option, path ? path : value, NULL);
    json_append_text(flags, flag);
    return 1 + is_apart;
}

static void learn_command(ProductScan *scan, char **words)
{
    const char *directory = words[0], *output = NULL;
    g_autoptr(json_object) flags = json_object_new_array();
    g_autoptr(GPtrArray) sources = g_ptr_array_new_with_free_func(g_free);
    for (char **word = words + 1; *word; word++) {
        int taken = take_flag(flags, word, directory);
        if (taken)
            word += taken - 1;
        else if (text_matches(*word, "^-(o|MT|MF|MQ)$") && word[1])
            output = g_str_equal(*word++, "-o") ? *word : output;
        else if (**word != '-' && tree_is_source(*word))
            g_ptr_array_add(sources, g_canonicalize_filename(*word, directory));
        else
            add_library(scan->build, *word);
    }
    each_of (const char, source, sources) {
        json_object *compiled = json_map(scan->build, "compiled");
        if (!json_member(compiled, source))
            json_object_object_add(compiled, source, json_object_get(flags));
        g_autofree char *stem = text_capture(source, "([^/]+)\\.[^./]+$"), *usual = g_strconcat(stem, ".o", NULL);
        g_autofree char *object = g_canonicalize_filename(output ? output : usual, directory);
        if (!g_strv_contains((const char *const *)words, "-c"))
            continue;
        json_set_text(scan->objects, object, source);
        for (char **word = words + 1; *word; word++)
            add_sanitizer(scan->build, *word);
    }
}

static void read_log(ProductScan *scan)
{
    g_autofree char *directory = path_join(json_text(scan->build, "work"), "log");
    g_autoptr(GPtrArray) files = files_below(directory);
    each_of (const char, path, files) {
        g_autoptr(GBytes) bytes = read_bytes(path, MOST_COMMAND_BYTES);
        size_t size = 0;
        const char *data = bytes ? g_bytes_get_data(bytes, &size) : NULL;
        g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
        for (size_t at = 0; at < size; at += strlen(data + at) + 1)
            g_strv_builder_add(builder, data + at);
        g_auto(GStrv) words = g_strv_builder_end(builder);
        /* A build may use the preprocessor to generate files, with macros that suit nothing else. */
        if (words[0] && g_path_is_absolute(words[0]) && !g_strv_contains((const char *const *)words, "-E"))
            learn_command(scan, words);
    }
}

static int larger_first(const void *first, const void *second)
{
    GStatBuf a = {0}, b = {0};
    g_stat(*(char *const *)first, &a);
    g_stat(*(char *const *)second, &b);
    return a.st_size != b.st_size ? (a.st_size < b.st_size) - (a.st_size > b.st_size)
                                  : text_compare_pointed(first, second);
}

static size_t count_known(json_object *names, GHashTable *known)
{
    size_t count = 0;
    json_each (name, names)
        count += g_hash_table_contains(known, json_object_get_string(name));
    return count;
}

/* A module for an interpreter links only with that. */
static bool is_binding(json_object *defined)
{
    json_each (symbol, defined)
        if (text_matches(json_object_get_string(symbol), "^(PyInit_|luaopen_|Java_|JNI_OnLoad|napi_register_module)"))
            return true;
    return false;
}

/* A project may archive the same objects twice, or compile them twice. */
static void choose_among(json_object *build, GPtrArray *candidates, GHashTable *symbols)
{
    g_ptr_array_sort(candidates, larger_first);
    each_of (const char, path, candidates) {
        g_autoptr(json_object) listed = toolchain_symbols(build, path);
        json_object *strong = json_member(listed, "strong");
        if (json_has_text(strong, "main") || json_has_text(strong, "LLVMFuzzerTestOneInput") ||
            2 * count_known(strong, symbols) >= json_count(strong) ||
            (json_member(build, "archives") && g_str_has_suffix(path, ".a") && is_binding(strong)))
            continue;
        json_append_text(json_list(build, "archives"), path);
        for (char **key = WORDS("strong", "weak"); *key; key++)
            json_each (symbol, json_member(listed, *key))
                if (g_hash_table_add(symbols, g_strdup(json_object_get_string(symbol))))
                    json_append_text(json_list(build, "symbols"), json_object_get_string(symbol));
    }
}

/* The symbols that the chosen files lack, and the words of the headers that may be public. */
static GHashTable *wanted_symbols(json_object *build, const GPtrArray *files)
{
    GHashTable *wanted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    json_each (path, json_member(build, "archives")) {
        g_autoptr(json_object) listed = toolchain_symbols(build, json_object_get_string(path));
        json_each (symbol, json_member(listed, "undefined"))
            g_hash_table_add(wanted, g_strdup(json_object_get_string(symbol)));
    }
    each_of (const char, path, files) {
        bool may_be_public = tree_is_header(path) && !tree_is_in_auxiliary_folder(build, path);
        g_autofree char *text = may_be_public ? read_text(path, MOST_COMMAND_BYTES) : NULL;
        text_each_match (match, text, "(\\w+)\\s*\\(")
            g_hash_table_add(wanted, g_match_info_fetch(match, 1));
    }
    return wanted;
}

/* A candidate that is named like a test still counts if the others or a header need it, or if there are no others. */
static void choose_library(json_object *build, json_object *candidates, const GPtrArray *files, GHashTable *symbols)
{
    g_autoptr(GPtrArray) usual = g_ptr_array_new(), doubtful = g_ptr_array_new(), needed = g_ptr_array_new();
    json_object_object_foreach (candidates, path, source) {
        if (!tree_is_auxiliary(build, json_object_get_string(source)))
            g_ptr_array_add(usual, path);
        else if (!tree_is_in_auxiliary_folder(build, json_object_get_string(source)))
            g_ptr_array_add(doubtful, path);
    }
    choose_among(build, usual, symbols);
    g_autoptr(GHashTable) wanted = doubtful->len ? wanted_symbols(build, files) : NULL;
    each_of (char, candidate, doubtful) {
        g_autoptr(json_object) listed = toolchain_symbols(build, candidate);
        if (!json_member(build, "archives") || count_known(json_member(listed, "strong"), wanted) > 0)
            g_ptr_array_add(needed, candidate);
    }
    choose_among(build, needed, symbols);
}

/* An archive knows its members only by their last names, which a test's object may share with one of the library's. */
static void find_library_sources(json_object *build, json_object *objects, GHashTable *symbols)
{
    g_autoptr(json_object) members = json_object_new_object();
    json_each (item, json_member(build, "archives")) {
        const char *path = json_object_get_string(item);
        g_autofree char *listed = g_str_has_suffix(path, ".a")
                                      ? toolchain_capture(build, path, WORDS("ar", "t", path), NULL)
                                      : g_strdup(path);
        text_each_match (match, listed, "[^/\n]+$") {
            g_autofree char *member = g_match_info_fetch(match, 0);
            json_include_text(json_list(members, member), path);
        }
    }
    json_object_object_foreach (objects, object, item) {
        const char *source = json_object_get_string(item);
        if (!json_member(members, strrchr(object, '/') + 1))
            continue;
        json_each (archive, json_member(members, strrchr(object, '/') + 1))
            json_include_text(json_list(json_map(build, "archived"), source), json_object_get_string(archive));
        g_autoptr(json_object) listed = tree_is_auxiliary(build, source) ? toolchain_symbols(build, object) : NULL;
        if (count_known(json_member(listed, "strong"), symbols) == json_count(json_member(listed, "strong")))
            tree_add_to_library(build, source);
    }
}

static void add_stated_libraries(json_object *build, const char *path)
{
    g_autofree char *text = read_text(path, MOST_COMMAND_BYTES);
    text_each_match (match, text, "(?:^(?:Libs(?:\\.private)?:|dependency_libs=')|\\G(?!\\A))[ \t]*([^\\s']+)") {
        g_autofree char *word = g_match_info_fetch(match, 1);
        add_library(build, word);
    }
}

static void drop_own_libraries(json_object *build, GPtrArray *files)
{
    g_autoptr(json_object) own = json_object_new_array();
    each_of (const char, path, files) {
        g_autofree char *name = text_capture(path, "/lib([^/]+?)\\.(a|so[.\\d]*)$"),
                        *option = g_strconcat("-l", name, NULL);
        json_include_text(own, option);
    }
    json_object *libs = json_list(build, "libs");
    for (size_t i = json_count(libs); i > 0; i--)
        if (json_has_text(own, json_object_get_string(json_object_array_get_idx(libs, i - 1))))
            json_object_array_del_idx(libs, i - 1, 1);
}

/* A harness gets the library's include paths and macros, but keeps the compiler's own dialect of C. */
static void merge_flags(json_object *build)
{
    g_autoptr(json_object) macros = json_object_new_array();
    json_object *flags = json_list(build, "flags");
    json_object_object_foreach (json_map(build, "compiled"), source, own) {
        if (tree_is_auxiliary(build, source))
            continue;
        json_set_flag(build, "cxx", json_flag(build, "cxx") || tree_is_cxx(source));
        json_each (item, own) {
            const char *flag = json_object_get_string(item);
            g_autofree char *macro = text_capture(flag, "^-D(\\w+)");
            if (text_matches(flag, "^-std=\\w+\\+\\+(17|1z|2\\w)"))
                json_set_text(build, "dialect", flag);
            if (macro ? !json_has_text(macros, macro) && !text_matches(macro, "^PACKAGE|^_\\w+_SOURCE$")
                      : text_matches(flag, "^-(I|isystem|iquote)"))
                json_include_text(flags, flag);
            if (macro)
                json_include_text(macros, macro);
        }
    }
}

bool products_learn(json_object *build, GError **error)
{
    g_autoptr(json_object) objects = json_object_new_object(), archives = json_object_new_object();
    g_autoptr(GPtrArray) files = files_below(json_text(build, "work"));
    g_autoptr(GHashTable) symbols = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    read_log(&(ProductScan){build, objects});
    if (json_has_text(json_member(build, "sanitizers"), "memory"))
        add_sanitizer(build, "-fsanitize=memory");
    each_of (char, path, files) {
        if (g_str_has_suffix(path, ".a") && !strstr(tree_short_path(build, path), "CMakeFiles/"))
            json_set_text(archives, path, path);
        else if (text_matches(path, "\\.(pc|la)$"))
            add_stated_libraries(build, path);
    }
    choose_library(build, archives, files, symbols);
    if (!json_member(build, "archives"))
        choose_library(build, objects, files, symbols);
    if (!json_member(build, "archives"))
        return fail(error, "the build left neither an archive nor object files; give a build: command that does");
    find_library_sources(build, objects, symbols);
    drop_own_libraries(build, files);
    merge_flags(build);
    return true;
}
