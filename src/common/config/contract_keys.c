#include "common/config/contract_keys.h"

#include <string.h>

#include "common/base/text.h"

#define MOST_BOUND (G_GINT64_CONSTANT(1) << 61) /* so that the width of a range cannot overflow */

/* A list, or one text with commas or spaces. A function may be written with its parentheses. */
static bool read_names(Document *document, const yaml_node_t *node, const char *what, json_object *list, GError **error)
{
    g_auto(GStrv) words = document_words(document, node, what, error);
    for (char **word = words; word && *word; word++) {
        text_each_match (match, *word, "[^,()\\s]+") {
            g_autofree char *name = g_match_info_fetch(match, 0);
            json_include_text(list, name);
        }
    }
    return words != NULL;
}

static bool read_life_cycle(Document *document, const yaml_node_t *key, const yaml_node_t *value, void *type,
                            GError **error)
{
    static const char *const names[] = {"constructor", "destructor", NULL};
    int index = document_key_index(document, key, names, error);
    return index >= 0 &&
           (document_is_null(value) || read_names(document, value, names[index], json_list(type, names[index]), error));
}

static bool read_type(Document *document, const yaml_node_t *key, const yaml_node_t *value, void *types, GError **error)
{
    const char *name = document_text(document, key, "a type", error);
    return name && document_each(document, value, name, read_life_cycle, json_map(types, name), error);
}

static bool read_ownership(Document *document, const yaml_node_t *key, const yaml_node_t *value, void *ownership,
                           GError **error)
{
    const char *name = document_text(document, key, "a function", error);
    const char *written = name ? document_text(document, value, name, error) : NULL;
    if (!written)
        return false;
    g_autofree char *word = g_strdelimit(g_strstrip(g_ascii_strdown(written, -1)), "_ ", '-');
    if (!strchr(name, '.') && !text_matches(word, "\\A(owned|borrowed)\\z"))
        return document_fail(document, value, error, "the result of %.80s is \"%.80s\"; give owned or borrowed", name,
                             written);
    if (!text_matches(word, "\\A(owned|borrowed|kept|taken|taken-on-success|referenced)\\z"))
        return document_fail(document, value, error,
                             "%.80s is \"%.80s\"; give kept, taken, taken-on-success or referenced, or for what the "
                             "call gives back, owned or borrowed",
                             name, written);
    json_set_text(ownership, name, word);
    return true;
}

static bool read_range(Document *document, const yaml_node_t *key, const yaml_node_t *value, void *ranges,
                       GError **error)
{
    const char *name = document_text(document, key, "an argument", error);
    g_auto(GStrv) words = name ? document_words(document, value, name, error) : NULL;
    if (!words)
        return false;
    if (!strchr(name, '.'))
        return document_fail(document, key, error, "%.80s names no number; write FUNCTION.ARGUMENT or TYPE.FIELD",
                             name);
    g_autofree char *text = g_strjoinv(" ", words);
    g_autoptr(GMatchInfo) match =
        text_first_match(text, "(?i)\\A(-?(?:0x[\\da-f]+|\\d+))(?:(?: ?(?:\\.\\.|,|to) ?| | ?- ?)((?1)))?\\z");
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    gint64 bounds[2] = {1, 0};
    for (int i = 0; parts && i < 2; i++) {
        const char *number = parts[2] ? parts[1 + i] : parts[1];
        bounds[i] = g_ascii_strtoll(number, NULL, strpbrk(number, "xX") ? 16 : 10);
    }
    if (bounds[0] > bounds[1] || bounds[0] < -MOST_BOUND || bounds[1] > MOST_BOUND)
        return document_fail(document, value, error,
                             "the range of %.80s is \"%.80s\"; give the least and the greatest whole number, such as "
                             "[0, 9], within 2^61 of zero",
                             name, text);
    for (int i = 0; i < 2; i++)
        json_object_array_add(json_list(ranges, name), json_object_new_int64(bounds[i]));
    return true;
}

static bool read_part(Document *document, const yaml_node_t *key, const yaml_node_t *value, void *contract,
                      GError **error)
{
    static const char *const names[] = {"types", "ownership", "ranges", "never_call", NULL};
    static const MemberFunc readers[] = {read_type, read_ownership, read_range, NULL};
    int index = document_key_index(document, key, names, error);
    if (index < 0 || document_is_null(value))
        return index >= 0;
    return readers[index] ? document_each_exact(document, value, names[index], readers[index],
                                                json_map(contract, names[index]), error)
                          : read_names(document, value, names[index], json_list(contract, names[index]), error);
}

json_object *contract_read(Document *document, const yaml_node_t *node, GError **error)
{
    g_autoptr(json_object) contract = json_object_new_object();
    return document_each(document, node, "contract", read_part, contract, error) ? g_steal_pointer(&contract) : NULL;
}
