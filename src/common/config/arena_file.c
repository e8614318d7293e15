#include "common/config/arena_file.h"

#include <string.h>

#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/lists.h"
#include "common/base/text.h"
#include "common/config/key_files.h"
#include "common/config/library_keys.h"

enum shape { SHAPE_TEXT, SHAPE_PATH, SHAPE_DURATION, SHAPE_JOBS, SHAPE_WORDS, SHAPE_COMMAND, SHAPE_ENV, SHAPE_SETTING };
enum section { FUZZ = 1, ATTACH = 2 };

#define FIELD(name) .offset = offsetof(ArenaCampaign, name)

static const struct campaign_key {
    const char *name;
    int sections;
    enum shape shape;
    size_t offset;
    const char *setting;
} campaign_keys[] = {
    {"target", FUZZ | ATTACH, SHAPE_COMMAND, FIELD(target)},
    {"seeds", FUZZ, SHAPE_PATH, FIELD(seeds)},
    {"output", FUZZ | ATTACH, SHAPE_SETTING, .setting = "AFL_OUTPUT_DIR"},
    {"cmplog", FUZZ, SHAPE_PATH, FIELD(cmplog)},
    {"custom_mutator", FUZZ, SHAPE_PATH, FIELD(custom_mutator)},
    {"afl_args", FUZZ, SHAPE_WORDS, FIELD(afl_args)},
    {"env", FUZZ, SHAPE_ENV, FIELD(env)},
    {"sync_dir", FUZZ | ATTACH, SHAPE_SETTING, .setting = "AFL_SYNC_DIR"},
    {"jobs", FUZZ | ATTACH, SHAPE_JOBS, FIELD(jobs)},
    {"duration", FUZZ | ATTACH, SHAPE_DURATION, FIELD(duration)},
    {"stall_time", FUZZ | ATTACH, SHAPE_SETTING, .setting = "MIN_STALL_TIME_SECONDS"},
    {"address", FUZZ | ATTACH, SHAPE_TEXT, FIELD(address)},
    {"name", FUZZ | ATTACH, SHAPE_TEXT, FIELD(name)},
    {"accept_marker", FUZZ | ATTACH, SHAPE_TEXT, FIELD(accept_marker)},
    {"harvest", FUZZ | ATTACH, SHAPE_SETTING, .setting = "CARM_HARVEST"},
    {"log_dir", FUZZ | ATTACH, SHAPE_SETTING, .setting = "LOG_DIR"},
};

/* The section being read, with the keys that it may have. */
typedef struct {
    ArenaCampaign *campaign;
    const char *names[G_N_ELEMENTS(campaign_keys) + 1];
    const struct campaign_key *keys[G_N_ELEMENTS(campaign_keys)];
} Section;

static bool add_setting(Document *document, const char *name, const yaml_node_t *node, GPtrArray *settings,
                        GError **error)
{
    const char *text = document_is_null(node) ? "" : document_text(document, node, name, error);
    g_autofree char *origin = document_origin(document, node);
    return text && assignments_add(settings, name, text, origin, document->directory);
}

static bool read_setting(Document *document, const yaml_node_t *key, const yaml_node_t *value, void *settings,
                         GError **error)
{
    return add_setting(document, (const char *)key->data.scalar.value, value, settings, error);
}

static bool read_variable(Document *document, const yaml_node_t *key, const yaml_node_t *value, void *data,
                          GError **error)
{
    char ***env = data;
    const char *name = (const char *)key->data.scalar.value;
    if (!*name || strchr(name, '='))
        return document_fail(document, key, error, "\"%.80s\" is no variable name; write NAME: value", name);
    const char *text = document_text(document, value, name, error);
    if (text)
        *env = g_environ_setenv(*env, name, text, TRUE);
    return text != NULL;
}

static bool read_command(Document *document, const yaml_node_t *node, const char *name, char ***field, GError **error)
{
    char **argv = *field = document_words(document, node, name, error);
    if (!argv)
        return false;
    if (!argv[0])
        return document_fail(document, node, error, "%s is empty; write [PROGRAM, ARG, ...]", name);
    if (strchr(argv[0], '/')) {
        g_autofree char *written = argv[0];
        argv[0] = config_resolve_path(written, document->directory);
    }
    return true;
}

static bool read_scalar(Document *document, const struct campaign_key *key, const yaml_node_t *node, void *field,
                        GError **error)
{
    const char *text = document_text(document, node, key->name, error);
    if (!text)
        return false;
    if (!*text)
        return true;
    if (key->shape == SHAPE_JOBS) {
        guint64 jobs = 0;
        if (!g_ascii_string_to_unsigned(text, 10, 1, ARENA_MAX_JOBS, &jobs, NULL))
            return document_fail(document, node, error, "jobs is \"%.80s\"; give a whole number from 1 to %d", text,
                                 ARENA_MAX_JOBS);
        *(int *)field = (int)jobs;
        return true;
    }
    g_autofree char *origin = document_origin(document, node);
    g_autofree char *what = g_strdup_printf("%s: %s", origin, key->name);
    double seconds = 0;
    if (key->shape == SHAPE_DURATION && !duration_parse(text, what, &seconds, error))
        return false;
    *(char **)field = key->shape == SHAPE_PATH ? config_resolve_path(text, document->directory) : g_strdup(text);
    return true;
}

static bool read_campaign_key(Document *document, const yaml_node_t *name, const yaml_node_t *value, void *data,
                              GError **error)
{
    Section *section = data;
    int index = document_key_index(document, name, section->names, error);
    if (index < 0)
        return false;
    const struct campaign_key *key = section->keys[index];
    if (document_is_null(value))
        return true;
    void *field = G_STRUCT_MEMBER_P(section->campaign, key->offset);
    switch (key->shape) {
    case SHAPE_SETTING:
        return add_setting(document, key->setting, value, section->campaign->settings, error);
    case SHAPE_ENV:
        return document_each_exact(document, value, key->name, read_variable, field, error);
    case SHAPE_COMMAND:
        return read_command(document, value, key->name, field, error);
    case SHAPE_WORDS:
        *(char ***)field = document_words(document, value, key->name, error);
        return *(char ***)field != NULL;
    default:
        return read_scalar(document, key, value, field, error);
    }
}

static bool read_campaign(Document *document, const yaml_node_t *node, enum section kind, ArenaCampaign **campaign,
                          GError **error)
{
    const char *name = kind == FUZZ ? "fuzz" : "attach";
    Section section = {.campaign = *campaign = g_new0(ArenaCampaign, 1)};
    section.campaign->settings = assignments_new();
    for (size_t i = 0, count = 0; i < G_N_ELEMENTS(campaign_keys); i++) {
        if (campaign_keys[i].sections & kind) {
            section.names[count] = campaign_keys[i].name;
            section.keys[count++] = &campaign_keys[i];
        }
    }
    return document_each(document, node, name, read_campaign_key, &section, error);
}

static bool read_on_finding(Document *document, const yaml_node_t *node, GPtrArray *settings, GError **error)
{
    g_auto(GStrv) argv = NULL;
    if (document_is_null(node))
        return true;
    if (!read_command(document, node, "on_finding", &argv, error))
        return false;
    for (char **word = argv; *word; word++) {
        g_autofree char *plain = *word;
        *word = g_shell_quote(plain);
    }
    g_autofree char *command = g_strjoinv(" ", argv), *origin = document_origin(document, node);
    return assignments_add(settings, "AAFL_ON_FINDING", command, origin, NULL) != NULL;
}

static bool read_top_key(Document *document, const yaml_node_t *key, const yaml_node_t *value, void *data,
                         GError **error)
{
    Arena *arena = data;
    /* Docker Compose and GitLab CI name a place for anchors in these ways. */
    if (text_matches((const char *)key->data.scalar.value, "(?i)\\A(x[-_]|\\.)"))
        return true;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (char **name = WORDS("fuzz", "attach", "settings", "on_finding"); *name; name++)
        g_ptr_array_add(names, *name);
    library_list_keys(names);
    g_ptr_array_add(names, NULL);
    int index = document_key_index(document, key, (const char *const *)names->pdata, error);
    if (index < 0 && document_has_anchor(document, value)) {
        g_clear_error(error);
        return document_fail(document, key, error,
                             "there is no key \"%.80s\" here; if it only holds an anchor, put x- before it",
                             key->data.scalar.value);
    }
    switch (index) {
    case 0:
        return read_campaign(document, value, FUZZ, &arena->fuzz, error);
    case 1:
        return read_campaign(document, value, ATTACH, &arena->attach, error);
    case 2:
        return document_each(document, value, "settings", read_setting, arena->settings, error);
    case 3:
        return read_on_finding(document, value, arena->settings, error);
    default:
        return index > 0 && library_read_key(document, names->pdata[index], value, arena->library, error);
    }
}

static void copy_assignment(void *data, void *assignments)
{
    const Assignment *assignment = data;
    assignments_add(assignments, assignment->key, assignment->value, assignment->origin, assignment->directory);
}

static void inherit_settings(ArenaCampaign *campaign, GPtrArray *shared)
{
    if (!campaign)
        return;
    GPtrArray *all = assignments_new();
    g_ptr_array_foreach(shared, copy_assignment, all);
    g_ptr_array_extend_and_steal(all, campaign->settings);
    campaign->settings = all;
}

/* These keys apply to campaigns too. */
static const char *const llm_keys[][2] = {
    {"model", "LLM_MODEL_NAME"}, {"effort", "LLM_EFFORT"}, {"budget.token_ceiling_usd", "LLM_CEILING_USD"}};

/* Returns how many of the keys were the library's. */
static int take_llm_keys(Arena *arena, const char *path)
{
    int taken = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(llm_keys); i++) {
        json_object *value = json_member(arena->library, llm_keys[i][0]);
        if (value)
            assignments_add(arena->settings, llm_keys[i][1], json_object_get_string(value), path, NULL);
        taken += value != NULL;
    }
    return taken;
}

/* The parts of a project may use different databases, so each gets its share of the ceiling. */
static void share_ceiling(const Arena *arena)
{
    int parts = (arena->fuzz != NULL) + (arena->attach != NULL) + (arena->library != NULL);
    each_of (Assignment, assignment, arena->settings) {
        char *end = NULL, share[G_ASCII_DTOSTR_BUF_SIZE];
        double ceiling = g_ascii_strtod(assignment->value, &end);
        if (parts == 1 || g_ascii_strcasecmp(assignment->key, "LLM_CEILING_USD") != 0 || *end || ceiling <= 0)
            continue;
        g_free(assignment->value);
        assignment->value = g_strdup(g_ascii_dtostr(share, sizeof share, ceiling / parts));
    }
}

Arena *arena_load(const char *path, GError **error)
{
    return arena_load_for(path, NULL, error);
}

Arena *arena_load_for(const char *path, const json_object *source, GError **error)
{
    g_autoptr(Document) document = document_load(path, error);
    if (!document)
        return NULL;
    g_autoptr(Arena) arena = g_new0(Arena, 1);
    arena->settings = assignments_new();
    arena->library = json_object_new_object();
    if (!document_each(document, yaml_document_get_root_node(&document->yaml), "an arena", read_top_key, arena,
                       error) ||
        !key_file_check(path, arena->settings, error))
        return NULL;
    if (source)
        json_share(arena->library, source, "source", json_text(source, "oss_fuzz_project") ? "oss_fuzz_project" : NULL,
                   NULL);
    if (json_object_object_length(arena->library) == take_llm_keys(arena, path))
        g_clear_pointer(&arena->library, json_object_put);
    else if (!library_complete(path, arena->library, error))
        return NULL;
    if (arena->library) {
        g_autofree char *absolute = g_canonicalize_filename(path, NULL);
        json_set_text(arena->library, "arena_file", absolute);
        json_set_text(arena->library, "directory", document->directory);
    }
    if (!arena->fuzz && !arena->attach && !arena->library) {
        fail_usage(error, "%s describes no campaign and no library; add fuzz:, attach: or source:", path);
        return NULL;
    }
    share_ceiling(arena);
    inherit_settings(arena->fuzz, arena->settings);
    inherit_settings(arena->attach, arena->settings);
    return g_steal_pointer(&arena);
}

static bool field_equal(enum shape shape, const void *one, const void *other)
{
    switch (shape) {
    case SHAPE_SETTING:
        return true;
    case SHAPE_JOBS:
        return *(const int *)one == *(const int *)other;
    case SHAPE_WORDS:
    case SHAPE_COMMAND:
    case SHAPE_ENV: {
        const char *const *first = *(const char *const *const *)one, *const *second =
                                                                         *(const char *const *const *)other;
        return first && second ? g_strv_equal(first, second) : first == second;
    }
    case SHAPE_TEXT:
    case SHAPE_PATH:
    case SHAPE_DURATION:
        break;
    }
    return g_strcmp0(*(char *const *)one, *(char *const *)other) == 0;
}

bool arena_campaign_equal(const ArenaCampaign *one, const ArenaCampaign *other)
{
    for (const struct campaign_key *key = campaign_keys; key < campaign_keys + G_N_ELEMENTS(campaign_keys); key++)
        if (!field_equal(key->shape, (const char *)one + key->offset, (const char *)other + key->offset))
            return false;
    return true;
}

static void campaign_free(ArenaCampaign *campaign)
{
    if (!campaign)
        return;
    g_strfreev(campaign->target);
    g_free(campaign->seeds);
    g_free(campaign->cmplog);
    g_free(campaign->custom_mutator);
    g_strfreev(campaign->afl_args);
    g_strfreev(campaign->env);
    g_free(campaign->duration);
    g_free(campaign->address);
    g_free(campaign->name);
    g_free(campaign->accept_marker);
    g_ptr_array_unref(campaign->settings);
    g_free(campaign);
}

void arena_free(Arena *arena)
{
    if (!arena)
        return;
    campaign_free(arena->fuzz);
    campaign_free(arena->attach);
    json_object_put(arena->library);
    g_ptr_array_unref(arena->settings);
    g_free(arena);
}
