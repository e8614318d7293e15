#include "harness/arena/build_config.h"

#include "common/base/error.h"
#include "common/base/log.h"
#include "harness/api/api_analysis.h"
#include "harness/library/library_build.h"

static const Field build_config_fields[] = {
    FIELD(BuildConfig, name, "name", FIELD_TEXT),
    FIELD(BuildConfig, args, "args", FIELD_JSON),
    FIELD(BuildConfig, origin, "tier", FIELD_ENUM, FIELD_NAMES(harness_origin_names)),
    FIELD(BuildConfig, directory, "directory", FIELD_TEXT),
    FIELD(BuildConfig, failure, "failure", FIELD_TEXT),
    FIELD(BuildConfig, learnt, "lessons", FIELD_JSON),
    FIELD(BuildConfig, contract, "contract", FIELD_JSON),
    FIELD(BuildConfig, totals, "totals", FIELD_JSON),
    FIELD(BuildConfig, has_learnt, "rehearsed", FIELD_FLAG),
};
const RecordType build_config_type = RECORD_TYPE(BuildConfig, build_config_fields);

BuildConfig *build_config_from_json(json_object *json)
{
    return record_from_json(&build_config_type, json);
}

void build_config_free(BuildConfig *config)
{
    if (!config)
        return;
    api_free(config->api);
    json_object_put(config->build);
    record_free(&build_config_type, config);
}

bool build_config_load(BuildConfig *config, const char *directory, GError **error)
{
    g_autoptr(json_object) build = library_build_load(directory, error);
    if (build)
        json_object_object_add(build, "contract", json_object_get(config->contract));
    if (!build || !(config->api = api_load(build, error)))
        return false;
    config->build = g_steal_pointer(&build);
    record_set_text(&config->directory, directory);
    return true;
}

bool build_config_take(BuildConfig *config, const json_object *spec, const char *directory, GError **error)
{
    json_object_put(config->contract);
    config->contract = json_object_get(json_member(spec, "contract"));
    if (!build_config_load(config, directory, error))
        return false;
    /* A name may exist only in another configuration. */
    const char *mistake = config->api->contract_error;
    if (mistake && json_integer(spec, "config.max"))
        log_warning("%s", mistake);
    return !mistake || json_integer(spec, "config.max") || fail_usage(error, "%s", mistake);
}
