#include "harness/vet/arena_order.h"

#include "common/base/files.h"
#include "common/base/log.h"
#include "common/spawn/sandbox.h"

char *order_workspace(const Settings *settings)
{
    bool is_inherited =
        !settings_is_set(settings, SETTING_AAFL_WORKSPACE) && settings_is_set(settings, SETTING_TARGGEN_WORKSPACE);
    return real_path(settings_text(settings, is_inherited ? SETTING_TARGGEN_WORKSPACE : SETTING_AAFL_WORKSPACE));
}

json_object *order_new(json_object *library, const Settings *settings)
{
    json_object *order = NULL;
    json_object_deep_copy(library, &order, NULL);
    g_autofree char *workspace = order_workspace(settings);
    g_autofree char *project = path_join(workspace, "projects", json_text(order, "project"));
    json_set_text(order, "workspace", workspace);
    json_set_text(order, "project_directory", project);
    json_set_flag(order, "sandbox", settings_switch(settings, SETTING_AAFL_SANDBOX));
    json_set_number(order, "z3_seconds", settings_number(settings, SETTING_Z3_TIMEOUT_SECONDS));
    json_set_text(order, "oss_fuzz_dir", settings_text(settings, SETTING_OSS_FUZZ_DIR));
    json_set_text(order, "oss_fuzz_repo_url", settings_text(settings, SETTING_OSS_FUZZ_REPO_URL));
    json_set_text(order, "oss_fuzz_storage_url", settings_text(settings, SETTING_OSS_FUZZ_STORAGE_URL));
    return order;
}

void order_configure_sandbox(const json_object *order)
{
    g_auto(GStrv) readable = json_texts(order, "read_only");
    sandbox_configure(json_flag(order, "sandbox"), readable);
}

json_object *order_request(json_object *order, const char *job)
{
    json_object *request = NULL;
    json_object_deep_copy(order, &request, NULL);
    json_set_text(request, "job", job);
    json_set_flag(request, "for_smith", true);
    json_set_flag(request, "fetches", g_str_equal(job, "prepare"));
    json_set_flag(request, "debug", log_enabled(LEVEL_DEBUG));
    return request;
}
