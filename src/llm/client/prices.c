#include "llm/client/prices.h"

#include <string.h>

#include "common/base/error.h"
#include "common/base/installed_paths.h"
#include "common/base/text.h"
#include "common/config/yaml_document.h"

#define PRICE_FILE "prices.yaml"

/* For a model by its name, or else for a provider's default. */
typedef struct {
    const char *model, *undated, *provider;
    Price price;
    char *name;
    enum { NO_MATCH, UNDATED_MATCH, EXACT_MATCH } match;
} Lookup;

typedef struct {
    Price price;
    const char *default_of;
} Entry;

static bool read_member(Document *document, const yaml_node_t *key, const yaml_node_t *value, void *data,
                        GError **error)
{
    enum { INPUT, OUTPUT, RETIRED, DEFAULT };
    Entry *entry = data;
    int index =
        document_key_index(document, key, (const char *[]){"input", "output", "retired", "default", NULL}, error);
    const char *text = index < 0 ? NULL : document_text(document, value, (const char *)key->data.scalar.value, error);
    if (!text)
        return false;
    if (index == DEFAULT) {
        entry->default_of = text;
    } else if (index == RETIRED) {
        if (!text_matches(text, "\\A\\d{4}-\\d\\d-\\d\\d\\z"))
            return document_fail(document, value, error, "the day is \"%.80s\"; give one like 2026-12-31", text);
        g_strlcpy(entry->price.retired, text, sizeof entry->price.retired);
    } else {
        if (!text_matches(text, "\\A\\$?(\\d{1,6}\\.?\\d*|\\.\\d+)\\z"))
            return document_fail(document, value, error, "the price is \"%.80s\"; give dollars, such as 2.50", text);
        *(index == OUTPUT ? &entry->price.output : &entry->price.input) = g_ascii_strtod(text + (*text == '$'), NULL);
    }
    return true;
}

static bool is_same(const char *written, const char *wanted)
{
    return written && wanted && g_ascii_strcasecmp(written, wanted) == 0;
}

static bool read_entry(Document *document, const yaml_node_t *key, const yaml_node_t *value, void *data, GError **error)
{
    Lookup *lookup = data;
    const char *name = (const char *)key->data.scalar.value;
    Entry entry = {.price = {.input = -1, .output = -1}};
    if (!document_each(document, value, name, read_member, &entry, error))
        return false;
    if (entry.price.input < 0 || entry.price.output < 0)
        return document_fail(document, key, error, "%.80s lacks a price; write {input: 2, output: 8}", name);
    bool exact = is_same(name, lookup->model) || is_same(entry.default_of, lookup->provider);
    if (exact || (lookup->match == NO_MATCH && is_same(name, lookup->undated))) {
        g_free(lookup->name);
        lookup->name = g_strdup(name);
        lookup->price = entry.price;
        lookup->match = exact ? EXACT_MATCH : UNDATED_MATCH;
    }
    return true;
}

static bool look_in(const char *path, Lookup *lookup, GError **error)
{
    g_autoptr(Document) document = path ? document_load(path, error) : NULL;
    return document && document_each(document, yaml_document_get_root_node(&document->yaml), "a table of prices",
                                     read_entry, lookup, error);
}

static bool look_up(Lookup *lookup, GError **error)
{
    g_autofree char *own = path_of_configuration(PRICE_FILE);
    if (g_file_test(own, G_FILE_TEST_EXISTS) && !look_in(own, lookup, error))
        return false;
    g_autofree char *shipped = lookup->match == NO_MATCH ? path_of_shipped(PRICE_FILE, error) : NULL;
    return lookup->match != NO_MATCH || look_in(shipped, lookup, error);
}

bool price_find(const char *model, Price *price, bool *found, GError **error)
{
    g_autofree char *undated = text_capture(model, "(?s)\\A(?:models/)?(.*?)(?:-\\d{4}-?\\d\\d-?\\d\\d)?\\z");
    Lookup lookup = {.model = model, .undated = undated};
    bool is_read = look_up(&lookup, error);
    g_free(lookup.name);
    *price = lookup.price;
    *found = lookup.match != NO_MATCH;
    return is_read;
}

char *price_default_model(const char *provider, GError **error)
{
    Lookup lookup = {.provider = provider};
    bool is_read = look_up(&lookup, error);
    g_autofree char *name = lookup.name;
    return is_read ? g_strdup(name ? name : "default") : NULL;
}

bool price_is_retired(const Price *price)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *today = g_date_time_format(now, "%F");
    return *price->retired && strcmp(price->retired, today) <= 0;
}

bool price_fail_missing(const char *model, GError **error)
{
    g_autofree char *own = path_of_configuration(PRICE_FILE);
    return fail_usage(
        error,
        "there is a ceiling but no price for the model %.80s; if its name is right, add \"%.80s: {input: 2, "
        "output: 8}\" to %s, with its dollars for a million tokens, or set LLM_CEILING_USD=none",
        model, model, own);
}

bool price_fail_retired(const char *model, const Price *price, const char *provider, GError **error)
{
    g_autofree char *own = path_of_configuration(PRICE_FILE), *usual = price_default_model(provider, NULL);
    bool has_other = usual && !is_same(usual, model);
    return fail_usage(
        error, "the model %.80s was retired on %s; name another%s%s, or if it is still served, give its price in %s",
        model, price->retired, has_other ? ", such as " : "", has_other ? usual : "", own);
}
