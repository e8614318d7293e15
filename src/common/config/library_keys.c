#include "common/config/library_keys.h"

#include <string.h>

#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/lists.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/config/assignments.h"
#include "common/config/contract_keys.h"

#define MOST_COUNT 1000
#define NAME_PATTERN "\\A[A-Za-z0-9_][A-Za-z0-9_.+-]{0,99}\\z"
#define LONGEST_SWEEP_SECONDS (30 * 24 * 3600.0)

const char *const library_strategies[] = {
    "high-value", "uncovered", "recently-changed", "harness-variant", "api-sequencing", "config", NULL};
static const char *const efforts[] = {"low", "medium", "high", "xhigh", "max", NULL};

/* Targgen's names for strategies; an empty one is what `functions` does anyway. */
static const char *const other_names[][2] = {
    {"git-churn", "recently-changed"}, {"uncovered-from-run", "uncovered"}, {"user", ""}};

enum shape {
    TEXT,
    NAME,
    SOURCE,
    EFFORT,
    COUNT,
    SECONDS,
    MONEY,
    SWITCH,
    LIST,
    OPTIONS,
    PATHS,
    STRATEGIES,
    SANITIZERS,
    CONTRACT,
    MAPPING
};

static const struct key {
    const char *name;
    enum shape shape;
    int least, fallback;
    const char *stored_as;
    const char *instead; /* for a key without effect */
} keys[] = {
    {.name = "source", SOURCE},
    {.name = "repo_url", SOURCE, .stored_as = "source"},
    {.name = "oss_fuzz_project", NAME},
    {.name = "strategies", STRATEGIES},
    {.name = "budget", MAPPING},
    {.name = "budget.wall_clock_seconds", SECONDS},
    {.name = "budget.follow_up_pull_ins", COUNT, .fallback = 6},
    {.name = "budget.token_ceiling_usd", MONEY},
    {.name = "budget.fuzz_seconds", SECONDS},
    {.name = "budget.model_turns", COUNT, .least = 1, .fallback = 10},
    {.name = "run", NAME},
    {.name = "target_count", COUNT, .least = 1, .fallback = 5},
    {.name = "concurrency", MAPPING},
    {.name = "concurrency.max_strategies", COUNT, .least = 1, .fallback = 1},
    {.name = "concurrency.max_gen_agents", COUNT, .least = 1, .fallback = 2},
    {.name = "concurrency.max_fuzz_slots", COUNT, .least = 1, .fallback = 5},
    {.name = "functions", LIST},
    {.name = "configure_args", OPTIONS},
    {.name = "config", MAPPING},
    {.name = "config.max", COUNT},
    {.name = "config.slugs", LIST},
    {.name = "config.skip_base", SWITCH},
    {.name = "config.pin", PATHS},
    {.name = "ref", TEXT},
    {.name = "build", TEXT},
    {.name = "headers", LIST},
    {.name = "harnesses", LIST},
    {.name = "seeds", LIST},
    {.name = "exclude", LIST},
    {.name = "read_only", PATHS},
    {.name = "sanitizers", SANITIZERS},
    {.name = "contract", CONTRACT},
    {.name = "model", TEXT},
    {.name = "effort", EFFORT},
    {.name = "judge", SWITCH},
    /* These keys steer Targgen's agents. They are accepted, and change nothing. */
    {.name = "scope", TEXT, .instead = "functions, headers and exclude narrow what is fuzzed"},
    {.name = "from_run", TEXT, .instead = "a run starts from the corpora of all earlier runs on its source"},
    {.name = "build_notes", TEXT, .instead = "build and configure_args say how to build"},
    {.name = "build_lane", TEXT, .instead = "build and configure_args say how to build"},
    {.name = "agentic_only", SWITCH, .instead = "a model gets only what generation leaves uncovered"},
    {.name = "whole_archive", TEXT, .instead = "the library is always linked whole"},
};

void library_list_keys(GPtrArray *names)
{
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (!strchr(keys[i].name, '.'))
            g_ptr_array_add(names, (char *)keys[i].name);
}

void library_warn_of_idle_keys(const json_object *library)
{
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (keys[i].instead && json_member(library, keys[i].name))
            log_warning("the key %s has no effect: %s", keys[i].name, keys[i].instead);
}

bool library_source_is_url(const char *source)
{
    return text_matches(source, "^([a-z][a-z0-9+]*://|[\\w.-]+@[\\w.-]+:)");
}

json_object *library_source_given(const char *project, const char *url, GError **error)
{
    if (project && !text_matches(project, NAME_PATTERN)) {
        fail_usage(error, "--oss-fuzz-project is \"%.80s\"; give a name of letters, digits, dots and dashes", project);
        return NULL;
    }
    json_object *library = json_object_new_object();
    g_autofree char *path = url && !library_source_is_url(url) ? g_canonicalize_filename(url, NULL) : NULL;
    json_set_text(library, "oss_fuzz_project", project);
    json_set_text(library, "source", path ? path : url);
    return library;
}

/* 1, 0, or -1 for neither. */
static int switch_value(const char *text)
{
    return text_matches(text, "(?i)^(true|yes|on)$") ? 1 : text_matches(text, "(?i)^(false|no|off)$") ? 0 : -1;
}

static json_object *read_number(Document *document, const struct key *key, const char *text, const yaml_node_t *node,
                                GError **error)
{
    g_autofree char *origin = document_origin(document, node);
    g_autofree char *what = g_strdup_printf("%s: %s", origin, key->name);
    guint64 count = 0;
    double number = 0;
    if (key->shape == COUNT) {
        if (g_ascii_string_to_unsigned(text, 10, key->least, MOST_COUNT, &count, NULL))
            return json_object_new_int64((int64_t)count);
        fail_usage(error, "%s is \"%.80s\"; give a whole number from %d to %d", what, text, key->least, MOST_COUNT);
    } else if (key->shape == MONEY) {
        if (text_matches(text, "^\\$?(\\d{1,9}\\.?\\d*|\\.\\d+)$"))
            return json_object_new_double(g_ascii_strtod(text + (*text == '$'), NULL));
        fail_usage(error, "%s is \"%.80s\"; give an amount such as 5 or 0.50", what, text);
    } else if (duration_parse(text, what, &number, error)) {
        if (number > 0)
            return json_object_new_double(number);
        fail_usage(error, "%s is \"%.80s\"; give a time above zero, such as 300 or 1h", what, text);
    }
    return NULL;
}

static json_object *read_scalar(Document *document, const struct key *key, const yaml_node_t *node, GError **error)
{
    const char *written = document_text(document, node, key->name, error);
    if (!written)
        return NULL;
    g_autofree char *text = g_strstrip(g_strdup(written));
    g_autofree char *other = NULL;
    const char *remedy = NULL;
    if (key->shape == COUNT || key->shape == SECONDS || key->shape == MONEY)
        return read_number(document, key, text, node, error);
    if (key->shape == SWITCH && switch_value(text) >= 0)
        return json_object_new_boolean(switch_value(text));
    if (key->shape == SWITCH)
        remedy = "true or false";
    else if (key->shape == NAME && !text_matches(text, NAME_PATTERN))
        remedy = "a name of letters, digits, dots and dashes";
    else if (key->shape == EFFORT && !g_strv_contains(efforts, other = g_ascii_strdown(text, -1)))
        remedy = "low, medium, high, xhigh or max";
    else if (key->shape == SOURCE && !library_source_is_url(text))
        other = config_resolve_path(text, document->directory);
    if (remedy)
        document_fail(document, node, error, "%s is \"%.80s\"; give %s", key->name, text, remedy);
    return remedy ? NULL : json_object_new_string(other ? other : text);
}

static bool add_strategy(Document *document, const yaml_node_t *node, const char *written, json_object *list,
                         GError **error)
{
    g_autofree char *spelt = g_strdelimit(g_ascii_strdown(written, -1), "_", '-');
    const char *name = spelt;
    for (size_t i = 0; i < G_N_ELEMENTS(other_names); i++)
        name = g_str_equal(name, other_names[i][0]) ? other_names[i][1] : name;
    if (*name && !g_strv_contains(library_strategies, name))
        return document_fail(document, node, error, "there is no strategy \"%.80s\"; the nearest is %s", written,
                             text_nearest(name, library_strategies));
    if (*name)
        json_include_text(list, name);
    return true;
}

static bool add_sanitizer(Document *document, const yaml_node_t *node, const char *written, json_object *list,
                          GError **error)
{
    static const char *const names[][2] = {{"address", "asan"}, {"undefined", "ubsan"}, {"memory", "msan"}};
    const char *name = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_ascii_strcasecmp(written, names[i][0]) == 0 || g_ascii_strcasecmp(written, names[i][1]) == 0)
            name = names[i][0];
    if (!name)
        return document_fail(document, node, error,
                             "there is no sanitizer \"%.80s\"; give address, undefined or memory", written);
    json_include_text(list, name);
    return !json_has_text(list, "address") || !json_has_text(list, "memory") ||
           document_fail(document, node, error,
                         "one build cannot have both address and memory; give each a run of its own");
}

static json_object *read_list(Document *document, const struct key *key, const yaml_node_t *node, GError **error)
{
    /* One path may stand alone, spaces and all. Names may be parted by commas. */
    g_auto(GStrv) words = NULL;
    const char *lone = NULL;
    if (node->type != YAML_SCALAR_NODE || key->shape == OPTIONS)
        words = document_words(document, node, key->name, error);
    else if ((lone = document_text(document, node, key->name, error)))
        words = key->shape >= STRATEGIES ? g_strsplit_set(lone, ", ", -1) : g_strsplit(lone, ",", -1);
    if (!words)
        return NULL;
    g_autoptr(json_object) list = json_object_new_array();
    for (size_t i = 0; words[i]; i++) {
        const yaml_node_t *item = node->type == YAML_SEQUENCE_NODE
                                      ? yaml_document_get_node(&document->yaml, node->data.sequence.items.start[i])
                                      : node;
        if (!*g_strstrip(words[i]))
            continue;
        g_autofree char *path = key->shape == PATHS ? config_resolve_path(words[i], document->directory) : NULL;
        if (key->shape < STRATEGIES)
            json_append_text(list, path ? path : words[i]);
        else if (!(key->shape == STRATEGIES ? add_strategy : add_sanitizer)(document, item, words[i], list, error))
            return NULL;
    }
    return g_steal_pointer(&list);
}

typedef struct {
    const char *prefix;
    json_object *library;
} Mapping;

static bool read_member(Document *document, const yaml_node_t *key, const yaml_node_t *value, void *data,
                        GError **error)
{
    const Mapping *mapping = data;
    const char *names[G_N_ELEMENTS(keys) + 1] = {NULL};
    size_t length = strlen(mapping->prefix);
    for (size_t i = 0, count = 0; i < G_N_ELEMENTS(keys); i++)
        if (strncmp(keys[i].name, mapping->prefix, length) == 0 && keys[i].name[length] == '.')
            names[count++] = keys[i].name + length + 1;
    int index = document_key_index(document, key, names, error);
    return index >= 0 && library_read_key(document, names[index] - length - 1, value, mapping->library, error);
}

bool library_read_key(Document *document, const char *name, const yaml_node_t *value, json_object *library,
                      GError **error)
{
    const struct key *key = keys;
    while (!g_str_equal(key->name, name))
        key++;
    const char *lone = value->type == YAML_SCALAR_NODE ? (const char *)value->data.scalar.value : NULL;
    if (document_is_null(value) || g_strcmp0(lone, "") == 0 ||
        (key->shape == MONEY && text_matches(lone, "(?i)^none$")))
        return true;
    if (lone && g_str_equal(name, "config"))
        return switch_value(lone) == 0 || library_read_key(document, "config.max", value, library, error);
    if (key->shape == MAPPING)
        return document_each(document, value, name, read_member, &(Mapping){name, library}, error);
    const char *stored_as = key->stored_as ? key->stored_as : name;
    if (json_member(library, stored_as))
        return document_fail(document, value, error, "%s is given twice; remove one", stored_as);
    json_object *read = key->shape == CONTRACT ? contract_read(document, value, error)
                        : key->shape >= LIST   ? read_list(document, key, value, error)
                                               : read_scalar(document, key, value, error);
    return read && json_object_object_add(library, stored_as, read) == 0;
}

static char *project_of(const json_object *library)
{
    if (json_text(library, "oss_fuzz_project"))
        return g_strdup(json_text(library, "oss_fuzz_project"));
    g_autofree char *name = text_capture(json_text(library, "source"),
                                         "([^/:?]+?)(?:/?\\.git|\\.tar(?:\\.\\w+)?|\\.t[gbx]z2?|\\.zip)?/*(?:\\?.*)?$");
    g_autofree char *slug = text_slug(name ? name : "");
    return g_strdup(*slug ? slug : "library");
}

bool library_complete(const char *path, json_object *library, GError **error)
{
    bool pinned = json_member(library, "config.pin") != NULL;
    if (!json_text(library, "source") && !json_text(library, "oss_fuzz_project"))
        return fail_usage(error, "%s names no library; add source: or oss_fuzz_project:", path);
    if (!json_count(json_member(library, "strategies")) && !json_count(json_member(library, "functions")) && !pinned)
        return fail_usage(error, "%s names no strategy; add strategies: [high-value, api-sequencing]", path);
    /* A sweep gives each pinned harness one time slice in each configuration, and then ends. */
    if (pinned && json_member(library, "budget.fuzz_seconds") && !json_member(library, "budget.wall_clock_seconds")) {
        json_set_flag(library, "sweep", true);
        json_set_number(library, "budget.wall_clock_seconds", LONGEST_SWEEP_SECONDS);
    }
    if (!json_count(json_member(library, "sanitizers")))
        json_set_texts(library, "sanitizers", WORDS("address", "undefined"));
    if (!json_member(library, "budget.wall_clock_seconds"))
        return fail_usage(error, "%s sets no time limit; add budget: {wall_clock_seconds: 300}", path);
    size_t listed = json_count(json_member(library, "config.slugs"));
    if (!json_integer(library, "config.max"))
        json_set_integer(library, "config.max", (int64_t)listed);
    if (!json_integer(library, "config.max") && json_has_text(json_member(library, "strategies"), "config"))
        json_set_integer(library, "config.max", 1);
    if (json_flag(library, "config.skip_base") && !json_integer(library, "config.max"))
        return fail_usage(error, "%s skips the default build and asks for no other; add max: to config:", path);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (keys[i].fallback && !json_member(library, keys[i].name))
            json_set_integer(library, keys[i].name, keys[i].fallback);
    if (!json_text(library, "run"))
        json_set_text(library, "run", "arena");
    g_autofree char *project = project_of(library);
    json_set_text(library, "project", project);
    return true;
}
