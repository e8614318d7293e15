#include "campaign/afl/afl_dictionary.h"

#include "campaign/afl/afl_peer.h"
#include "campaign/mutator/mutator_protocol.h"
#include "common/base/files.h"

#define MAX_FILE_BYTES (MUTATOR_MAX_TOKENS * (4 * MUTATOR_MAX_TOKEN_BYTES + sizeof "\"\""))

struct AflDictionary {
    char *path;
    GString *text;
    GHashTable *lines;
    bool has_changed;
};

char *afl_dictionary_path(const char *output)
{
    return path_join(output, AFL_PEER_NAME, "dictionary");
}

static void add_line(AflDictionary *dictionary, const char *line)
{
    if (*line && g_hash_table_size(dictionary->lines) < MUTATOR_MAX_TOKENS &&
        g_hash_table_add(dictionary->lines, g_strdup(line))) {
        g_string_append_printf(dictionary->text, "%s\n", line);
        dictionary->has_changed = true;
    }
}

AflDictionary *afl_dictionary_open(const char *output)
{
    AflDictionary *dictionary = g_new(AflDictionary, 1);
    *dictionary = (AflDictionary){output ? afl_dictionary_path(output) : NULL, g_string_new(NULL),
                                  .lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    g_autofree char *earlier = output ? read_text(dictionary->path, MAX_FILE_BYTES) : NULL;
    g_auto(GStrv) lines = g_strsplit(earlier ? earlier : "", "\n", -1);
    for (char **line = lines; *line; line++)
        add_line(dictionary, *line);
    dictionary->has_changed = false;
    return dictionary;
}

void afl_dictionary_free(AflDictionary *dictionary)
{
    g_free(dictionary->path);
    g_string_free(dictionary->text, true);
    g_hash_table_unref(dictionary->lines);
    g_free(dictionary);
}

const char *afl_dictionary_text(const AflDictionary *dictionary)
{
    return dictionary->text->str;
}

void afl_dictionary_add(AflDictionary *dictionary, const uint8_t *token, size_t size)
{
    if (size == 0 || size > MUTATOR_MAX_TOKEN_BYTES)
        return;
    g_autoptr(GString) line = g_string_new("\"");
    for (size_t i = 0; i < size; i++)
        g_string_append_printf(line, g_ascii_isprint(token[i]) && !strchr("\"\\", token[i]) ? "%c" : "\\x%02x",
                               token[i]);
    add_line(dictionary, g_string_append_c(line, '"')->str);
}

bool afl_dictionary_save(AflDictionary *dictionary, GError **error)
{
    if (dictionary->has_changed)
        dictionary->has_changed =
            !g_file_set_contents_full(dictionary->path, dictionary->text->str, -1,
                                      G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0600, error);
    return !dictionary->has_changed;
}
