#include "campaign/solving/template_memory.h"

#include "common/base/duration.h"
#include "common/base/log.h"
#include "common/records/template_file.h"
#include "db/tables/store_templates.h"

#define OUTAGE_SECONDS 60.0

struct TemplateMemory {
    const Settings *settings;
    Store *of_blockers;
    bool has_starters; /* `of_blockers` has the starter templates */
    Store *separate;   /* a private cluster that outlives the campaign; NULL until there is one */
    double quiet_until;
};

TemplateMemory *template_memory_new(Store *store, const Settings *settings)
{
    TemplateMemory *memory = g_new(TemplateMemory, 1);
    *memory = (TemplateMemory){.settings = settings, .of_blockers = store};
    return memory;
}

void template_memory_free(TemplateMemory *memory)
{
    if (memory->separate)
        store_close(memory->separate);
    g_free(memory);
}

static void note_outage(TemplateMemory *memory, const GError *error)
{
    log_fields(memory->quiet_until ? LEVEL_DEBUG : LEVEL_WARNING, NULL,
               "cannot use the template memory, and will solve without it: %s", error->message);
    memory->quiet_until = seconds_now() + OUTAGE_SECONDS;
}

/* No cluster is created just to hold the starters: the database of the blockers does as well. */
static Store *find_store(TemplateMemory *memory, GError **error)
{
    const Settings *settings = memory->settings;
    if (!settings_text(settings, SETTING_POSTGRES_DSN) && store_has_memory(settings) &&
        seconds_now() >= memory->quiet_until) {
        g_autoptr(GError) cause = NULL;
        if (memory->separate || (memory->separate = store_open_memory(settings, &cause)))
            return memory->separate;
        note_outage(memory, cause);
    }
    if (!memory->has_starters) {
        g_autoptr(json_object) starters = templates_starters(error);
        memory->has_starters = starters && store_templates_set_starters(memory->of_blockers, starters, error);
    }
    return memory->has_starters ? memory->of_blockers : NULL;
}

static json_object *retrieve(TemplateMemory *memory, const Blocker *blocker, Retrieval retrieval)
{
    g_autoptr(GError) error = NULL;
    Store *store = find_store(memory, &error);
    json_object *templates = store ? store_templates_match(store, blocker->tags, retrieval, &error) : NULL;
    if (error)
        note_outage(memory, error);
    if (!templates)
        return json_object_new_array();
    g_autoptr(GString) names = g_string_new(NULL);
    json_each (template, templates)
        g_string_append_printf(names, " %s (%.2f)", json_text(template, "name"), json_number(template, "similarity"));
    g_autofree char *location = blocker_location(blocker);
    log_debug("templates for %s:%s", location, names->len ? names->str : " none");
    return templates;
}

void template_memory_add_to_request(TemplateMemory *memory, json_object *request, const Blocker *blocker,
                                    const json_object *campaign)
{
    Retrieval retrieval = retrieval_from_settings(memory->settings);
    bool harvests = json_flag(campaign, "harvest");
    templates_add_to_request(
        request, harvests || retrieval.most == 0 ? json_object_new_array() : retrieve(memory, blocker, retrieval),
        retrieval);
}
