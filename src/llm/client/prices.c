#include "llm/client/prices.h"

#include "common/base/error.h"
#include "common/base/installed_paths.h"
#include "common/base/text.h"
#include "common/config/yaml_document.h"

#define PRICE_FILE "prices.yaml"

typedef struct {
    const char *model, *undated;
    Price price;
    enum { NO_MATCH, UNDATED_MATCH, EXACT_MATCH } match;
} Lookup;

static bool read_amount(Document *document, const yaml_node_t *key, const yaml_node_t *value, void *data,
                        GError **error)
{
    Price *price = data;
    int index = document_key_index(document, key, (const char *[]){"input", "output", NULL}, error);
    const char *text = index < 0 ? NULL : document_text(document, value, "a price", error);
    if (!text)
        return false;
    if (!text_matches(text, "\\A\\$?(\\d{1,6}\\.?\\d*|\\.\\d+)\\z"))
        return document_fail(document, value, error, "the price is \"%.80s\"; give dollars, such as 2.50", text);
    *(index ? &price->output : &price->input) = g_ascii_strtod(text + (*text == '$'), NULL);
    return true;
}

static bool read_price(Document *document, const yaml_node_t *key, const yaml_node_t *value, void *data, GError **error)
{
    Lookup *lookup = data;
    const char *name = (const char *)key->data.scalar.value;
    Price price = {-1, -1};
    if (!document_each(document, value, name, read_amount, &price, error))
        return false;
    if (price.input < 0 || price.output < 0)
        return document_fail(document, key, error, "%.80s lacks a price; write {input: 2, output: 8}", name);
    bool exact = g_ascii_strcasecmp(name, lookup->model) == 0;
    if (exact || (lookup->match == NO_MATCH && g_ascii_strcasecmp(name, lookup->undated) == 0)) {
        lookup->price = price;
        lookup->match = exact ? EXACT_MATCH : UNDATED_MATCH;
    }
    return true;
}

static bool look_in(const char *path, Lookup *lookup, GError **error)
{
    g_autoptr(Document) document = path ? document_load(path, error) : NULL;
    return document && document_each(document, yaml_document_get_root_node(&document->yaml), "a table of prices",
                                     read_price, lookup, error);
}

bool price_find(const char *model, Price *price, bool *found, GError **error)
{
    g_autofree char *undated = text_capture(model, "(?s)\\A(?:models/)?(.*?)(?:-\\d{4}-?\\d\\d-?\\d\\d)?\\z");
    Lookup lookup = {.model = model, .undated = undated};
    g_autofree char *own = path_of_configuration(PRICE_FILE);
    if (g_file_test(own, G_FILE_TEST_EXISTS) && !look_in(own, &lookup, error))
        return false;
    g_autofree char *shipped = lookup.match == NO_MATCH ? path_of_shipped(PRICE_FILE, error) : NULL;
    if (lookup.match == NO_MATCH && !look_in(shipped, &lookup, error))
        return false;
    *price = lookup.price;
    *found = lookup.match != NO_MATCH;
    return true;
}

bool price_fail_missing(const char *model, GError **error)
{
    g_autofree char *own = path_of_configuration(PRICE_FILE);
    return fail_usage(
        error,
        "there is a ceiling but no price for the model %.80s; add \"%.80s: {input: 2, output: 8}\" to %s, "
        "with its dollars for a million tokens, or set LLM_CEILING_USD=none",
        model, model, own);
}
