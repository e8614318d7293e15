/* aafl templates: looks into the template memory, and moves templates in and out of it. */
#include <inttypes.h>
#include <stdio.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/text.h"
#include "common/records/template_file.h"
#include "db/tables/store_templates.h"
#include "programs/aafl/command_options.h"
#include "programs/aafl/commands.h"

typedef struct {
    const Settings *settings;
    const char *operand;
    char *tags;
    gboolean json;
    /* Reading creates no database: where there is none, the starters are the memory. */
    Store *store;
    json_object *starters;
} Invocation;

static void invocation_clear(Invocation *invocation)
{
    g_free(invocation->tags);
    if (invocation->store)
        store_close(invocation->store);
    json_object_put(invocation->starters);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Invocation, invocation_clear)

static bool open_to_read(Invocation *invocation, GError **error)
{
    if (store_has_memory(invocation->settings))
        invocation->store = store_open_memory(invocation->settings, error);
    else
        invocation->starters = templates_starters(error);
    return invocation->store || invocation->starters;
}

static json_object *find_named(Invocation *invocation, GError **error)
{
    g_autoptr(json_object) candidates = NULL;
    if (!open_to_read(invocation, error) ||
        !(candidates = invocation->store ? store_templates_named(invocation->store, invocation->operand, error)
                                         : json_object_get(invocation->starters)))
        return NULL;
    json_each (template, candidates) {
        if (g_str_equal(json_text(template, "name"), invocation->operand))
            return json_object_get(template);
    }
    fail_usage(error, "there is no template named \"%.200s\"; see aafl templates list", invocation->operand);
    return NULL;
}

/* A JSON array with one template a line, or lines for people. */
typedef struct {
    GString *text;
    bool json;
    int64_t count;
} Listing;

static void add_row(GString *text, json_object *template)
{
    g_autofree char *tags = tags_text(tags_from_json(json_member(template, "tags")));
    g_autofree char *name = text_printable(json_text(template, "name"));
    g_autofree char *method = text_printable(json_text(template, "method"));
    if (json_member(template, "similarity"))
        g_string_append_printf(text, "%.2f  ", json_number(template, "similarity"));
    g_string_append_printf(text, "%-32s %-9s  %-18s  %s\n", name, json_text(template, "origin"), method, tags);
}

static void add_all(Listing *listing, json_object *templates)
{
    json_each (template, templates) {
        if (listing->json)
            g_string_append_printf(listing->text, "%s\n%s", listing->count ? "," : "", json_line(template));
        else
            add_row(listing->text, template);
        listing->count++;
    }
}

static bool add_stored(Listing *listing, Store *store, GError **error)
{
    g_autofree char *last = g_strdup("");
    for (;;) {
        g_autoptr(json_object) batch = store_templates_after(store, last, error);
        if (json_count(batch) == 0)
            return batch != NULL;
        add_all(listing, batch);
        g_free(last);
        last = g_strdup(json_text(json_object_array_get_idx(batch, json_count(batch) - 1), "name"));
    }
}

static bool add_wanted(Listing *listing, Invocation *invocation, GError **error)
{
    Tags tags = 0;
    g_auto(GStrv) names = g_strsplit(invocation->tags ? invocation->tags : "", ",", -1);
    for (char **name = names; *name; name++) {
        if (!tags_add_named(&tags, *name, error))
            return false;
    }
    if (!open_to_read(invocation, error))
        return false;
    if (invocation->store && !tags)
        return add_stored(listing, invocation->store, error);
    Retrieval retrieval = retrieval_from_settings(invocation->settings);
    g_autoptr(json_object) templates = invocation->store
                                           ? store_templates_match(invocation->store, tags, retrieval, error)
                                       : tags ? templates_match(invocation->starters, tags, retrieval)
                                              : json_object_get(invocation->starters);
    add_all(listing, templates);
    return templates != NULL;
}

/* Writes to the file that the operand names, if there is one. */
static bool list(Invocation *invocation, GError **error)
{
    g_autoptr(GString) text = g_string_new(invocation->json ? "[" : "");
    Listing listing = {text, invocation->json, 0};
    if (!add_wanted(&listing, invocation, error))
        return false;
    if (invocation->json)
        g_string_append(text, "\n]\n");
    else
        g_string_append_printf(text, "%" PRId64 " template%s\n", listing.count, plural(listing.count));
    if (!invocation->operand || g_str_equal(invocation->operand, "-"))
        return fputs(text->str, stdout) >= 0 || fail_errno(error, "cannot print the templates");
    if (g_file_test(invocation->operand, G_FILE_TEST_EXISTS) &&
        !g_file_test(invocation->operand, G_FILE_TEST_IS_REGULAR))
        return fail_usage(error, "%s is no regular file; name one, or leave it out for standard output",
                          invocation->operand);
    if (!write_text(invocation->operand, text->str, error))
        return false;
    print_line("%" PRId64 " template%s written to %s", listing.count, plural(listing.count), invocation->operand);
    return true;
}

static bool export(Invocation *invocation, GError **error)
{
    invocation->json = true;
    return list(invocation, error);
}

static void print_paragraph(const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    if (*lines)
        putchar('\n');
    for (char **line = lines; *line; line++)
        print_line("%s", g_strchomp(*line));
}

static bool show(Invocation *invocation, GError **error)
{
    g_autoptr(json_object) template = find_named(invocation, error);
    if (!template)
        return false;
    if (invocation->json)
        return puts(json_line(template)) >= 0 || fail_errno(error, "cannot print the template");
    g_autofree char *tags = tags_text(tags_from_json(json_member(template, "tags")));
    print_line("name:         %s", json_text(template, "name"));
    print_line("tags:         %s", tags);
    print_line("method:       %s", json_text(template, "method"));
    print_line("origin:       %s", json_text(template, "origin"));
    print_line("edges gained: %" PRId64, json_integer(template, "edges_gained"));
    print_paragraph(json_text(template, "description"));
    print_paragraph(json_text(template, "example"));
    return true;
}

static bool import(Invocation *invocation, GError **error)
{
    g_autoptr(json_object) templates = templates_read(invocation->operand, error);
    int64_t count = (int64_t)json_count(templates), changed = 0;
    if (!templates)
        return false;
    if (count == 0)
        return fail_usage(error, "%s holds no template; give a file such as `aafl templates export` writes",
                          invocation->operand);
    if (!(invocation->store = store_open_memory(invocation->settings, error)) ||
        !store_templates_put(invocation->store, templates, &changed, error))
        return false;
    print_line("%" PRId64 " template%s imported, %" PRId64 " already there", changed, plural(changed), count - changed);
    return true;
}

static bool forget(Invocation *invocation, GError **error)
{
    g_autoptr(json_object) template = find_named(invocation, error);
    if (template && g_strcmp0(json_text(template, "origin"), "starter") == 0)
        return fail_usage(error, "%s is a starter, and stays; import one of that name to replace it",
                          invocation->operand);
    return template && store_template_remove(invocation->store, invocation->operand, error);
}

static const struct action {
    const char *name;
    bool (*run)(Invocation *invocation, GError **error);
    const char *operand; /* NULL if it takes none */
    bool operand_is_optional, takes_tags, takes_json;
} actions[] = {
    {"list", list, .takes_tags = true, .takes_json = true},
    {"show", show, "NAME", .takes_json = true},
    {"export", export, "FILE", .operand_is_optional = true, .takes_tags = true, .takes_json = true},
    {"import", import, .operand = "FILE"},
    {"remove", forget, .operand = "NAME"},
};

static bool run_action(const char *name, Invocation *invocation, GError **error)
{
    for (const struct action *action = actions; action < actions + G_N_ELEMENTS(actions); action++) {
        if (g_strcmp0(name, action->name) != 0)
            continue;
        if (invocation->operand && !action->operand)
            return fail_usage(error, "unexpected \"%s\"; see aafl templates --help", invocation->operand);
        if (!invocation->operand && action->operand && !action->operand_is_optional)
            return fail_usage(error, "no %s was given; write aafl templates %s %s", action->operand, name,
                              action->operand);
        if ((invocation->tags && !action->takes_tags) || (invocation->json && !action->takes_json))
            return fail_usage(error, "%s takes no --%s; leave it out", name,
                              invocation->tags && !action->takes_tags ? "tags" : "json");
        return action->run(invocation, error);
    }
    return fail_usage(error, "name an action first: aafl templates list, show, export, import or remove");
}

bool command_templates(char **argv, GError **error)
{
    g_auto(Options) options = {0};
    g_auto(Invocation) invocation = {0};
    const GOptionEntry entries[] = {
        OPTION_TEXT("tags", 0, &invocation.tags, "TAG,...", "only those that a blocker with these tags would be given"),
        OPTION_SWITCH("json", 0, &invocation.json, "print JSON"),
        G_OPTION_ENTRY_NULL,
    };
    const Usage usage = {.synopsis = "list | show NAME | export [FILE] | import FILE | remove NAME",
                         .summary = "Manages the templates: what aafl remembers of how each kind of check was solved.",
                         .entries = entries,
                         .takes_operand = true};
    const char *action = options_take_action(&argv);
    if (!options_parse(&options, &usage, argv, error))
        return false;
    invocation.settings = options.settings;
    invocation.operand = action ? options.operand : NULL;
    return run_action(action ? action : options.operand, &invocation, error);
}
