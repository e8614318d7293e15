#include "harness/api/name_words.h"

#include <string.h>

const char *name_words(const char *identifier)
{
    g_autoptr(GString) words = g_string_new(NULL);
    for (const char *at = identifier; *at; at++) {
        if (!g_ascii_isalnum(*at))
            continue;
        char before = at > identifier ? at[-1] : '_';
        bool starts = !g_ascii_isalnum(before) || g_ascii_isdigit(before) != g_ascii_isdigit(*at) ||
                      (g_ascii_isupper(*at) && (g_ascii_islower(before) || g_ascii_islower(at[1])));
        if (starts && words->len > 0)
            g_string_append_c(words, ' ');
        g_string_append_c(words, g_ascii_tolower(*at));
    }
    return g_intern_string(words->str);
}

#define each_word(word, length, words)                                                                                 \
    for (const char *word = (words); (length = strcspn(word, " ")) > 0; word += length + (word[length] == ' '))

static bool word_is_wanted(const char *word, size_t length, const char *wanted)
{
    size_t size;
    each_word (key, size, wanted) {
        bool is_end = *key == '*', is_start = key[size - 1] == '*';
        size_t part = size - is_end - is_start;
        if ((is_end || is_start ? length >= part : length == part) &&
            strncmp(is_end ? word + length - part : word, key + is_end, part) == 0)
            return true;
    }
    return false;
}

bool words_have(const char *words, const char *wanted)
{
    size_t length;
    each_word (word, length, words) {
        if (word_is_wanted(word, length, wanted))
            return true;
    }
    return false;
}

int words_shared(const char *first, const char *second, const char *ignored)
{
    int count = 0;
    size_t length;
    each_word (word, length, first) {
        count += word_is_wanted(word, length, second) && !word_is_wanted(word, length, ignored);
    }
    return count;
}

size_t shared_start(const char *first, const char *second)
{
    size_t length = 0;
    while (first[length] && first[length] == second[length])
        length++;
    return length;
}

static bool is_word_part(char sign)
{
    return g_ascii_isalnum(sign) || sign == '_';
}

const char *find_word(const char *text, const char *name)
{
    for (const char *at = text; *name && (at = strstr(at, name)); at += strlen(name))
        if ((at == text || !is_word_part(at[-1])) && !is_word_part(at[strlen(name)]))
            return at;
    return NULL;
}
