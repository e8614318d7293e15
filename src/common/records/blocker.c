#include "common/records/blocker.h"

#include <inttypes.h>

static const char *const severity_names[] = {"critical", "high", "medium", "low"};

const char *severity_name(enum severity severity)
{
    return severity_names[severity];
}

enum severity severity_from_name(const char *name)
{
    enum severity severity = SEVERITY_CRITICAL;
    while (severity < SEVERITY_LOW && g_strcmp0(name, severity_names[severity]) != 0)
        severity++;
    return severity;
}

void blocker_free(Blocker *blocker)
{
    if (!blocker)
        return;
    g_free(blocker->key);
    g_free(blocker->module);
    g_free(blocker->module_hash);
    g_free(blocker->function);
    g_free(blocker->source);
    g_free(blocker->condition);
    g_free(blocker->bytes);
    g_free(blocker->reason);
    g_free(blocker->input);
    g_free(blocker->hides);
    g_free(blocker);
}

json_object *blocker_to_json(const Blocker *blocker)
{
    json_object *object = json_object_new_object();
    g_autofree char *address = g_strdup_printf("0x%" PRIx64, blocker->address);
    json_set_text(object, "key", blocker->key);
    json_set_text(object, "module", blocker->module);
    json_set_text(object, "module_hash", blocker->module_hash);
    json_set_text(object, "address", address);
    json_set_text(object, "function", blocker->function);
    json_set_text(object, "source", blocker->source);
    json_set_text(object, "condition", blocker->condition);
    json_set_text(object, "bytes", blocker->bytes);
    json_object_object_add(object, "tags", tags_to_json(blocker->tags));
    json_set_text(object, "severity", severity_name(blocker->severity));
    json_set_number(object, "score", blocker->score);
    json_set_text(object, "reason", blocker->reason);
    json_set_text(object, "input", blocker->input);
    json_set_integer(object, "hidden_lines", blocker->hidden_lines);
    json_set_text(object, "hides", blocker->hides);
    return object;
}

Blocker *blocker_from_json(const json_object *object)
{
    if (!json_text(object, "key"))
        return NULL;
    const char *address = json_text(object, "address");
    Blocker *blocker = g_new0(Blocker, 1);
    blocker->key = g_strdup(json_text(object, "key"));
    blocker->module = g_strdup(json_text(object, "module"));
    blocker->module_hash = g_strdup(json_text(object, "module_hash"));
    blocker->address = address ? g_ascii_strtoull(address, NULL, 16) : 0;
    blocker->function = g_strdup(json_text(object, "function"));
    blocker->source = g_strdup(json_text(object, "source"));
    blocker->condition = g_strdup(json_text(object, "condition"));
    blocker->bytes = g_strdup(json_text(object, "bytes"));
    blocker->tags = tags_from_json(json_member(object, "tags"));
    blocker->severity = severity_from_name(json_text(object, "severity"));
    blocker->score = json_number(object, "score");
    blocker->reason = g_strdup(json_text(object, "reason"));
    blocker->input = g_strdup(json_text(object, "input"));
    blocker->hidden_lines = (unsigned)json_integer(object, "hidden_lines");
    blocker->hides = g_strdup(json_text(object, "hides"));
    return blocker;
}

char *blocker_location(const Blocker *blocker)
{
    if (!blocker)
        return g_strdup("the guards");
    g_autofree char *file = g_path_get_basename(blocker->source ? blocker->source : blocker->module);
    g_autofree char *place =
        blocker->source ? g_strdup(file) : g_strdup_printf("%s+0x%" PRIx64, file, blocker->address);
    return blocker->function ? g_strdup_printf("%s at %s", blocker->function, place) : g_steal_pointer(&place);
}

char *solution_location(const Blocker *blocker, const char *method)
{
    if (method && g_str_has_prefix(method, METHOD_OF_QUESTION))
        return g_strdup("uncovered code");
    return !blocker && g_strcmp0(method, METHOD_NEAR_MISS) == 0 ? g_strdup("code beside a branch")
                                                                : blocker_location(blocker);
}
