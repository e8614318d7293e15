#include "campaign/afl/afl_arguments.h"

#include <string.h>

#include "common/base/error.h"

/*
 * The options that take a value in any release. getopt() cannot be used: it needs every switch too, and keeps global
 * state.
 */
static const char letters_with_value[] = "abBceEfFgGiIKlmMopPsStTVwx";
/* These take a number in some releases and none in others. Joined to the letter, a number suits them all. */
static const char letters_with_optional_number[] = "Lr";

static bool is_number(const char *word)
{
    return word && g_ascii_isdigit(word[word[0] == '-']);
}

static void option_clear(void *option)
{
    g_free(((AflOption *)option)->value);
}

/* Parses one word such as -Qt100. Advances *words past it, and past a value that stands apart. */
static bool parse_cluster(GArray *options, char *const **words, GError **error)
{
    const char *word = *(*words)++;
    for (const char *letter = word + 1; *letter; letter++) {
        if (!g_ascii_isalpha(*letter))
            return fail_usage(error, "%s is not an option of afl-fuzz; afl-fuzz -h lists them", word);
        AflOption option = {.letter = *letter};
        if (strchr(letters_with_value, *letter)) {
            if (!letter[1] && !**words)
                return fail_usage(error, "afl-fuzz's option -%c lacks its value; add it", *letter);
            option.value = g_strdup(letter[1] ? letter + 1 : *(*words)++);
        } else if (strchr(letters_with_optional_number, *letter) && (letter[1] || is_number(**words))) {
            option.value = g_strdup(letter[1] ? letter + 1 : *(*words)++);
        }
        g_array_append_val(options, option);
        if (option.value)
            break;
    }
    return true;
}

AflArguments *afl_arguments_parse(char *const *words, GError **error)
{
    g_autoptr(AflArguments) arguments = g_new0(AflArguments, 1);
    arguments->options = g_array_new(false, false, sizeof(AflOption));
    g_array_set_clear_func(arguments->options, option_clear);
    while (*words && (*words)[0] == '-' && (*words)[1]) {
        if (strcmp(*words, "--") == 0) {
            words++;
            break;
        }
        if (!parse_cluster(arguments->options, &words, error))
            return NULL;
    }
    arguments->target = g_strdupv((char **)words);
    return g_steal_pointer(&arguments);
}

void afl_arguments_free(AflArguments *arguments)
{
    if (!arguments)
        return;
    g_array_unref(arguments->options);
    g_strfreev(arguments->target);
    g_free(arguments);
}

bool afl_arguments_have_any(const AflArguments *arguments, const char *letters)
{
    for (unsigned i = 0; i < arguments->options->len; i++)
        if (strchr(letters, g_array_index(arguments->options, AflOption, i).letter))
            return true;
    return false;
}

const char *afl_arguments_value(const AflArguments *arguments, char letter)
{
    const char *value = NULL;
    for (unsigned i = 0; i < arguments->options->len; i++)
        if (g_array_index(arguments->options, AflOption, i).letter == letter)
            value = g_array_index(arguments->options, AflOption, i).value;
    return value;
}

void afl_arguments_write(const AflArguments *arguments, const char *only, const char *except, GStrvBuilder *words)
{
    for (unsigned i = 0; i < arguments->options->len; i++) {
        const AflOption *option = &g_array_index(arguments->options, AflOption, i);
        if ((only && !strchr(only, option->letter)) || strchr(except, option->letter))
            continue;
        bool joined = strchr(letters_with_optional_number, option->letter);
        g_autofree char *word = g_strconcat((char[]){'-', option->letter, '\0'}, joined ? option->value : NULL, NULL);
        g_strv_builder_add(words, word);
        if (option->value && !joined)
            g_strv_builder_add(words, option->value);
    }
}
