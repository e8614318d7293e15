#include "campaign/solving/template_harvest.h"

#include <inttypes.h>

#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/records/blocker.h"
#include "db/tables/store_harvest.h"
#include "db/tables/store_templates.h"
#include "llm/client/llm_choice.h"

struct TemplateHarvest {
    const CampaignContext *context;
    Store *memory;
    bool failing; /* the last collection failed */
};

TemplateHarvest *template_harvest_new(const CampaignContext *context, GError **error)
{
    Store *memory = store_open_memory(context->settings, error);
    if (!memory) {
        g_prefix_error(error, "--harvest cannot use the template memory: ");
        return NULL;
    }
    TemplateHarvest *harvest = g_new(TemplateHarvest, 1);
    *harvest = (TemplateHarvest){.context = context, .memory = memory};
    return harvest;
}

void template_harvest_free(TemplateHarvest *harvest)
{
    if (harvest)
        store_close(harvest->memory);
    g_free(harvest);
}

/* One branch is many blockers, for its callers and passes, and yields one template for each way that it was solved. */
static char *name_for(const Blocker *blocker, const char *method, bool anonymous)
{
    g_autofree char *identity =
        g_strdup_printf("%s %" PRIx64 " %x %s", blocker->module_hash, blocker->address, blocker->tags, method);
    g_autofree char *hash = sha256_of_bytes(identity, strlen(identity));
    g_autofree char *module = g_path_get_basename(blocker->module);
    g_autofree char *place = text_slug(anonymous ? "harvested" : blocker->function ? blocker->function : module);
    return g_strdup_printf("%.40s-%.12s", place, hash);
}

static char *describe(const Blocker *blocker, const char *method)
{
    g_autofree char *location = blocker_location(blocker);
    g_autofree char *text = g_strdup_printf("%.300s needed %.600s, and was solved by: %s.", location,
                                            blocker->condition ? blocker->condition : "a new input", method);
    return text_printable(text);
}

json_object *harvested_template(const json_object *solve, bool anonymous)
{
    g_autoptr(Blocker) blocker = blocker_from_json(json_member(solve, "blocker"));
    const char *method = json_text(solve, "method"), *given = json_text(solve, "example");
    g_autofree char *name = name_for(blocker, method, anonymous);
    g_autofree char *description = anonymous ? g_strdup("") : describe(blocker, method);
    g_autofree char *example = g_utf8_make_valid(given && !anonymous ? given : "", -1);
    json_object *template = json_object_new_object();
    json_set_text(template, "name", name);
    json_object_object_add(template, "tags", tags_to_json(blocker->tags));
    json_set_text(template, "method", method);
    json_set_text(template, "description", description);
    /* Part of a script would mislead. */
    json_set_text(template, "example", strlen(example) <= TEMPLATE_MAX_EXAMPLE_BYTES ? example : "");
    json_set_text(template, "origin", "harvested");
    json_set_integer(template, "edges_gained", json_integer(solve, "edges_gained"));
    return template;
}

/* The two databases share no transaction. The memory goes first, and takes the same template twice without harm. */
static bool commit(const TemplateHarvest *harvest, const json_object *solve, GError **error)
{
    const CampaignContext *context = harvest->context;
    /* Other projects read these templates, and show one to their LLM if it has this campaign's recipient. */
    g_autoptr(json_object) template = harvested_template(solve, settings_forbid_llm(context->settings));
    g_autofree char *recipient = llm_recipient(context->settings);
    if (recipient)
        json_set_text(template, "recipient", recipient);
    const char *name = json_text(template, "name");
    if (!store_harvest_commit(harvest->memory, template, error) ||
        !store_harvest_mark(context->store, context->id, json_integer(solve, "number"), name, error))
        return false;
    json_object *fields = json_object_new_object();
    json_set_text(fields, "event", "harvested");
    json_set_text(fields, "template", name);
    log_fields(LEVEL_INFO, fields, "harvested the template %s", name);
    return true;
}

static bool commit_all(const TemplateHarvest *harvest, GError **error)
{
    for (;;) {
        g_autoptr(json_object) solves = store_harvest_pending(harvest->context->store, harvest->context->id, error);
        if (json_count(solves) == 0)
            return solves != NULL;
        json_each (solve, solves) {
            if (!commit(harvest, solve, error))
                return false;
        }
    }
}

void template_harvest_collect(TemplateHarvest *harvest)
{
    if (!harvest)
        return;
    g_autoptr(GError) error = NULL;
    if (!commit_all(harvest, &error))
        log_fields(harvest->failing ? LEVEL_DEBUG : LEVEL_WARNING, NULL, "cannot harvest yet: %s", error->message);
    harvest->failing = error != NULL;
}
