#include "harness/library/library_seeds.h"

#include <string.h>
#include <sys/stat.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/base/log.h"
#include "common/base/result_folder.h"
#include "common/base/text.h"
#include "harness/library/downloads.h"
#include "harness/library/oss_fuzz.h"
#include "harness/library/source_fetch.h"
#include "harness/library/source_tree.h"

#define MOST_FOUND 400
#define MOST_GIVEN 2000
#define MOST_FOUND_BYTES (32 << 10)
#define MOST_WORDS 1000

bool seeds_make_folder(const char *directory, GError **error)
{
    remove_tree(directory);
    return mkdir(directory, 0755) == 0 || fail_errno(error, "cannot make %s", directory);
}

bool seeds_write(const char *path, GBytes *input, GError **error)
{
    gsize size;
    const char *data = g_bytes_get_data(input, &size);
    /* Inputs come by the thousand, and waiting for the disk would take seconds. */
    return g_file_set_contents_full(path, data ? data : "", (gssize)size,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0666, error);
}

bool seeds_add(const char *directory, GBytes *input, GError **error)
{
    g_autofree char *name = g_compute_checksum_for_bytes(G_CHECKSUM_SHA1, input), *path = path_join(directory, name);
    return seeds_write(path, input, error);
}

static bool add_file(const char *directory, const char *path, size_t most_bytes)
{
    g_autoptr(GBytes) input = read_bytes(path, most_bytes);
    return input && g_bytes_get_size(input) > 0 && seeds_add(directory, input, NULL);
}

static int add_given(const char *directory, const GPtrArray *files, const char *name)
{
    int added = 0;
    each_of (const char, path, files)
        added += added < MOST_GIVEN && add_file(directory, path, SEEDS_MOST_BYTES);
    if (added == MOST_GIVEN && files->len > MOST_GIVEN)
        log_warning("taking only %d of the %u seeds in %s", added, files->len, name);
    return added;
}

/* A library is mostly named after its format, and a file of that format is a sample wherever it lies. */
static bool has_ending_of_format(json_object *api, const char *path)
{
    g_autofree char *ending = text_capture(path, "\\.([a-z][a-z\\d]{2,4})$");
    size_t named = 0;
    json_each (function, ending ? json_member(api, "functions") : NULL)
        named += strcasestr(json_text(function, "name"), ending) != NULL;
    return 2 * named > json_count(json_member(api, "functions"));
}

static bool looks_like_sample(json_object *build, json_object *api, const char *path)
{
    const char *inside = tree_short_path(build, path);
    return (text_matches(inside,
                         "(?i)(^|/)[^/]*(test|example|sample|fuzz|corp|seed|data|input|fixture|resource)[^/]*/") ||
            has_ending_of_format(api, path)) &&
           !tree_is_source(path) && !tree_is_header(path) &&
           !text_matches(
               inside,
               "(?i)(^|/)(\\.|makefile|readme|licen[cs]e|copying|cmake|meson|dockerfile|unity/)|"
               "\\.(o|a|l[oa]|d|pl?o|so|sh|py|pl|rb|bat|md|in|am|ac|m4|mk|log|test|dict|options|\\w*proj|sln)$");
}

/* C's escapes, where GLib knows no \x. */
static GBytes *decode_literal(const char *written)
{
    GString *bytes = g_string_new(NULL);
    text_each_match (match, written, "(?s)\\\\x([[:xdigit:]]{1,2})|\\\\(?:[0-7]{1,3}|.)|[^\\\\]+") {
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        g_autofree char *plain = parts[1] ? NULL : g_strcompress(parts[0]);
        if (plain)
            g_string_append_len(bytes, plain, MAX((gssize)strlen(plain), 1));
        else
            g_string_append_c(bytes, (char)g_ascii_strtoull(parts[1], NULL, 16));
    }
    return g_string_free_to_bytes(bytes);
}

static void add_word(json_object *words, const char *written)
{
    g_autoptr(GBytes) word = decode_literal(written);
    g_autoptr(GString) line = g_string_new("\"");
    size_t size;
    const guchar *bytes = g_bytes_get_data(word, &size);
    for (size_t i = 0; i < size; i++)
        g_string_append_printf(line, g_ascii_isprint(bytes[i]) && !strchr("\"\\", bytes[i]) ? "%c" : "\\x%02x",
                               bytes[i]);
    if (size > 0 && size <= 64 && json_count(words) < MOST_WORDS)
        json_include_text(words, g_string_append(line, "\"\n")->str);
}

static bool write_dictionary(json_object *build, json_object *api, GPtrArray *files, GError **error)
{
    g_autoptr(json_object) words = json_object_new_array();
    each_of (const char, path, files) {
        g_autofree char *text = g_str_has_suffix(path, ".dict") ? read_text(path, 1 << 20) : NULL;
        text_each_match (match, text, "^[^#\"\n]*\"(.*)\"\\s*$") {
            g_autofree char *word = g_match_info_fetch(match, 1);
            add_word(words, word);
        }
    }
    json_each (literal, json_member(api, "words")) {
        g_autofree char *word = text_capture(json_object_get_string(literal), "^\"(.*)\"$");
        add_word(words, word);
    }
    g_autoptr(GString) text = g_string_new("# Words from the library's source.\n");
    json_each (line, words)
        g_string_append(text, json_object_get_string(line));
    json_set_integer(build, "words", (int64_t)json_count(words));
    g_autofree char *path = path_join(json_text(build, "directory"), "dictionary");
    return result_file_write(path, text->str, error);
}

static bool add_named(json_object *spec, json_object *build, GPtrArray *files, const char *directory, GError **error)
{
    json_each (item, json_member(spec, "seeds")) {
        const char *name = json_object_get_string(item);
        g_autoptr(GPtrArray) inside = g_ptr_array_new(), beside = tree_files_beside(spec, name);
        each_of (char, path, files)
            if (tree_matches_one(build, name, path))
                g_ptr_array_add(inside, path);
        if (!add_given(directory, inside, name) && !add_given(directory, beside, name))
            return fail_usage(
                error,
                "seeds names %s, but no input of at most %d KiB is there, in the source or beside the arena file", name,
                SEEDS_MOST_BYTES >> 10);
    }
    return true;
}

static void add_from_oss_fuzz(json_object *spec, json_object *build, const char *directory)
{
    g_autofree char *out = path_join(json_text(build, "work"), "out"),
                    *unpacked = g_strconcat(directory, ".public", NULL);
    g_autoptr(GPtrArray) products = files_below(out);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    each_of (const char, path, products) {
        if (g_str_has_suffix(path, "_seed_corpus.zip") && make_directory(unpacked, 0755, NULL))
            fetch_unpack(path, unpacked, NULL);
        else if (g_file_test(path, G_FILE_TEST_IS_EXECUTABLE) && text_matches(path_within(path, out), "^[\\w-]+$"))
            g_strv_builder_add(names, path_within(path, out));
    }
    g_auto(GStrv) targets = g_strv_builder_end(names);
    oss_fuzz_fetch_corpora(spec, targets, unpacked);
    g_autoptr(GPtrArray) inputs = files_below(unpacked);
    add_given(directory, inputs, "the project's corpora");
    remove_tree(unpacked);
}

bool seeds_collect(json_object *spec, json_object *build, json_object *api, GError **error)
{
    g_autofree char *directory = path_join(json_text(build, "directory"), "seeds");
    g_autoptr(GPtrArray) files = files_below(json_text(build, "work"));
    if (!make_directory(directory, 0755, error) || !add_named(spec, build, files, directory, error))
        return false;
    int found = 0;
    each_of (const char, path, files)
        found += found < MOST_FOUND && path_within(path, json_text(build, "tree")) &&
                 looks_like_sample(build, api, path) && !tree_matches(build, json_member(spec, "exclude"), path) &&
                 add_file(directory, path, MOST_FOUND_BYTES);
    json_each (literal, json_member(api, "samples")) {
        g_autoptr(GBytes) sample = decode_literal(json_object_get_string(literal));
        seeds_add(directory, sample, NULL);
    }
    if (json_text(spec, "oss_fuzz_project"))
        add_from_oss_fuzz(spec, build, directory);
    g_autoptr(GPtrArray) seeds = files_below(directory);
    json_set_integer(build, "seeds", seeds->len);
    return write_dictionary(build, api, files, error);
}
