#include "common/config/yaml_document.h"

#include <string.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/config/assignments.h"

#define MAX_DEPTH 32
#define MAX_EVENTS 10000
#define MAX_TEXT_BYTES 4096
#define MAX_BYTES_READ (1 << 20)
#define MERGE_TAG "tag:yaml.org,2002:merge"

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_parser_t, yaml_parser_delete)

static void start_parser(yaml_parser_t *parser, const char *text)
{
    yaml_parser_initialize(parser);
    yaml_parser_set_input_string(parser, (const unsigned char *)text, strlen(text));
}

static bool fail_syntax(const yaml_parser_t *parser, const char *path, const char *text, GError **error)
{
    size_t line = parser->problem_mark.line + 1;
    if (parser->error == YAML_READER_ERROR) {
        line = 1;
        for (size_t i = 0; i < parser->problem_offset && text[i]; i++)
            line += text[i] == '\n';
        return fail_usage(error, "%s:%zu: %s; save the file as plain UTF-8 text", path, line, parser->problem);
    }
    if (parser->error == YAML_COMPOSER_ERROR && parser->context)
        return fail_usage(error, "%s:%zu: this anchor is on line %zu already; give each its own name", path, line,
                          parser->context_mark.line + 1);
    if (parser->error == YAML_COMPOSER_ERROR)
        return fail_usage(error, "%s:%zu: no anchor above has this alias's name; add &name there, or quote the text",
                          path, line);
    const char *remedy = "check the indentation, brackets and quotes";
    char found =
        *g_utf8_offset_to_pointer(text, (glong)MIN(parser->problem_mark.index, (size_t)g_utf8_strlen(text, -1)));
    if (found == '@')
        remedy = "write \"@@\" in quotes";
    else if (found == '`')
        remedy = "remove the backquotes";
    else if (found == '\t')
        remedy = "indent with spaces, not tabs";
    else if (g_strcmp0(parser->context, "while scanning an alias") == 0)
        remedy = "write a text that starts with * in quotes";
    return fail_usage(error, "%s:%zu: not valid YAML: %s; %s", path, line, parser->problem, remedy);
}

/* libyaml sets no limits of its own, and takes quadratic time over deep nesting and many anchors. */
static bool check_size(const char *path, const char *text, GError **error)
{
    g_auto(yaml_parser_t) parser = {0};
    start_parser(&parser, text);
    int depth = 0;
    int documents = 0;
    for (int count = 0; count < MAX_EVENTS; count++) {
        yaml_event_t event;
        if (!yaml_parser_parse(&parser, &event))
            return fail_syntax(&parser, path, text, error);
        yaml_event_type_t type = event.type;
        size_t line = event.start_mark.line + 1;
        yaml_event_delete(&event);
        depth += type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT;
        if (depth > MAX_DEPTH)
            return fail_usage(error, "%s:%zu: nested more than %d deep; check the brackets", path, line, MAX_DEPTH);
        /* Counting roots lets a file end with "---". */
        documents += depth == 1 && type == YAML_MAPPING_START_EVENT;
        if (documents > 1)
            return fail_usage(error, "%s:%zu: a second document starts; give each project its own file", path, line);
        depth -= type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT;
        if (type == YAML_STREAM_END_EVENT)
            return true;
    }
    return fail_usage(error, "%s has more than %d items; check that it is the right file", path, MAX_EVENTS);
}

Document *document_load(const char *path, GError **error)
{
    g_autofree char *text = config_read_file(path, error);
    if (!text || !check_size(path, text, error))
        return NULL;
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autoptr(Document) document = g_new0(Document, 1);
    document->path = g_strdup(path);
    document->directory = g_path_get_dirname(absolute);
    g_auto(yaml_parser_t) parser = {0};
    start_parser(&parser, text);
    if (!yaml_parser_load(&parser, &document->yaml)) {
        fail_syntax(&parser, path, text, error);
        return NULL;
    }
    document->text = g_steal_pointer(&text);
    return g_steal_pointer(&document);
}

void document_free(Document *document)
{
    if (!document)
        return;
    yaml_document_delete(&document->yaml);
    g_free(document->text);
    g_free(document->path);
    g_free(document->directory);
    g_free(document);
}

char *document_origin(const Document *document, const yaml_node_t *node)
{
    return g_strdup_printf("%s:%zu", document->path, node->start_mark.line + 1);
}

bool document_fail(const Document *document, const yaml_node_t *node, GError **error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *message = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *origin = document_origin(document, node);
    return fail_usage(error, "%s: %s", origin, message);
}

bool document_is_null(const yaml_node_t *node)
{
    return !node || (node->type == YAML_SCALAR_NODE && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
                     g_strv_contains((const char *[]){"", "~", "null", "Null", "NULL", NULL},
                                     (const char *)node->data.scalar.value));
}

bool document_has_anchor(const Document *document, const yaml_node_t *node)
{
    return *g_utf8_offset_to_pointer(document->text, (glong)node->start_mark.index) == '&';
}

const char *document_text(Document *document, const yaml_node_t *node, const char *what, GError **error)
{
    if (node->type != YAML_SCALAR_NODE) {
        document_fail(document, node, error, "%s must be a single value, not a %s", what,
                      node->type == YAML_SEQUENCE_NODE ? "list" : "mapping");
        return NULL;
    }
    const char *text = (const char *)node->data.scalar.value;
    if (strnlen(text, MAX_TEXT_BYTES) < node->data.scalar.length) {
        document_fail(document, node, error, "%s must be text of at most %d bytes", what, MAX_TEXT_BYTES);
        return NULL;
    }
    /* Even an empty text takes memory. */
    if ((document->bytes_read += node->data.scalar.length + 1) > MAX_BYTES_READ) {
        document_fail(document, node, error, "aliases repeat more than 1 MiB of text; use fewer");
        return NULL;
    }
    return text;
}

static char **split_words(Document *document, const yaml_node_t *node, const char *what, GError **error)
{
    const char *text = document_text(document, node, what, error);
    char **words = NULL;
    g_autoptr(GError) cause = NULL;
    if (!text || g_shell_parse_argv(text, NULL, &words, &cause))
        return words;
    if (g_error_matches(cause, G_SHELL_ERROR, G_SHELL_ERROR_EMPTY_STRING))
        return g_new0(char *, 1);
    document_fail(document, node, error, "%s has an unclosed quote; close it, or write a list", what);
    return NULL;
}

char **document_words(Document *document, const yaml_node_t *node, const char *what, GError **error)
{
    if (node->type == YAML_SCALAR_NODE)
        return split_words(document, node, what, error);
    if (node->type != YAML_SEQUENCE_NODE) {
        document_fail(document, node, error, "%s must be a list such as [a, b], not a mapping", what);
        return NULL;
    }
    g_autofree char *each = g_strdup_printf("each item of %s", what);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (yaml_node_item_t *item = node->data.sequence.items.start; item < node->data.sequence.items.top; item++) {
        const char *word = document_text(document, yaml_document_get_node(&document->yaml, *item), each, error);
        if (!word)
            return NULL;
        g_strv_builder_add(words, word);
    }
    return g_strv_builder_end(words);
}

/* The case of a key, and dashes for underscores, do not matter. */
static char *plain_key(const char *written)
{
    return g_strdelimit(g_ascii_strdown(written, -1), "-", '_');
}

/* One pass over a mapping and those that it merges. Each is visited once, so aliases cannot multiply the work. */
typedef struct {
    Document *document;
    char *(*spell)(const char *key);
    MemberFunc func;
    void *data;
    GHashTable *given;   /* keys that take precedence over those still to come */
    GHashTable *visited; /* for each mapping, whether it is still being read */
} Walk;

static bool walk_mapping(Walk *walk, const yaml_node_t *node, GError **error);

static bool is_merge_key(const yaml_node_t *key)
{
    return g_str_equal(key->tag, MERGE_TAG) ||
           (key->data.scalar.style == YAML_PLAIN_SCALAR_STYLE && g_str_equal(key->data.scalar.value, "<<"));
}

static bool merge_one(Walk *walk, const yaml_node_t *key, const yaml_node_t *node, GError **error)
{
    void *is_open = NULL;
    if (document_is_null(node))
        return true;
    if (node->type != YAML_MAPPING_NODE)
        return document_fail(walk->document, key, error, "<< merges only mappings; write <<: *name or <<: [*a, *b]");
    if (!g_hash_table_lookup_extended(walk->visited, node, NULL, &is_open))
        return walk_mapping(walk, node, error);
    return !is_open || document_fail(walk->document, key, error, "<< merges a mapping into itself; name another");
}

static bool merge(Walk *walk, const yaml_node_pair_t *pair, GError **error)
{
    yaml_document_t *yaml = &walk->document->yaml;
    const yaml_node_t *key = yaml_document_get_node(yaml, pair->key), *node = yaml_document_get_node(yaml, pair->value);
    if (node->type != YAML_SEQUENCE_NODE)
        return merge_one(walk, key, node, error);
    for (yaml_node_item_t *item = node->data.sequence.items.start; item < node->data.sequence.items.top; item++)
        if (!merge_one(walk, key, yaml_document_get_node(yaml, *item), error))
            return false;
    return true;
}

static bool walk_mapping(Walk *walk, const yaml_node_t *node, GError **error)
{
    Document *document = walk->document;
    const yaml_node_pair_t *merging = NULL;
    g_autoptr(GHashTable) own = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_hash_table_insert(walk->visited, (void *)node, GINT_TO_POINTER(true));
    for (yaml_node_pair_t *pair = node->data.mapping.pairs.start; pair < node->data.mapping.pairs.top; pair++) {
        const yaml_node_t *key = yaml_document_get_node(&document->yaml, pair->key);
        const char *name = document_text(document, key, "a key", error);
        if (!name)
            return false;
        if (is_merge_key(key) && merging)
            return document_fail(document, key, error, "<< is given twice; write <<: [*a, *b]");
        if (is_merge_key(key))
            merging = pair;
        else if (!g_hash_table_add(own, walk->spell(name)))
            return document_fail(document, key, error, "%.80s is given twice; remove one", name);
        else if (g_hash_table_add(walk->given, walk->spell(name)) &&
                 !walk->func(document, key, yaml_document_get_node(&document->yaml, pair->value), walk->data, error))
            return false;
    }
    if (merging && !merge(walk, merging, error))
        return false;
    g_hash_table_insert(walk->visited, (void *)node, GINT_TO_POINTER(false));
    return true;
}

static bool start_walk(Walk walk, const yaml_node_t *node, const char *what, GError **error)
{
    if (document_is_null(node))
        return true;
    if (node->type != YAML_MAPPING_NODE)
        return document_fail(walk.document, node, error, "%s must be a mapping; write `key: value`, with the space",
                             what);
    g_autoptr(GHashTable) given = walk.given = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) visited = walk.visited = g_hash_table_new(NULL, NULL);
    return walk_mapping(&walk, node, error);
}

bool document_each(Document *document, const yaml_node_t *node, const char *what, MemberFunc func, void *data,
                   GError **error)
{
    return start_walk((Walk){document, plain_key, func, .data = data}, node, what, error);
}

bool document_each_exact(Document *document, const yaml_node_t *node, const char *what, MemberFunc func, void *data,
                         GError **error)
{
    return start_walk((Walk){document, g_strdup, func, .data = data}, node, what, error);
}

int document_key_index(const Document *document, const yaml_node_t *key, const char *const *names, GError **error)
{
    const char *written = (const char *)key->data.scalar.value;
    g_autofree char *name = plain_key(written);
    for (int i = 0; names[i]; i++)
        if (g_str_equal(name, names[i]))
            return i;
    document_fail(document, key, error, "there is no key \"%.80s\" here; the nearest is %s", written,
                  text_nearest(name, names));
    return -1;
}
