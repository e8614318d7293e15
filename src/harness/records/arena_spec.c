#include "harness/records/arena_spec.h"

#include "common/base/files.h"
#include "common/base/log.h"
#include "common/config/library_keys.h"
#include "common/spawn/sandbox.h"

char *arena_workspace(const Settings *settings)
{
    bool is_inherited =
        !settings_is_set(settings, SETTING_AAFL_WORKSPACE) && settings_is_set(settings, SETTING_TARGGEN_WORKSPACE);
    return real_path(settings_text(settings, is_inherited ? SETTING_TARGGEN_WORKSPACE : SETTING_AAFL_WORKSPACE));
}

json_object *arena_spec_new(json_object *library, const Settings *settings)
{
    json_object *spec = NULL;
    json_object_deep_copy(library, &spec, NULL);
    library_warn_of_idle_keys(library);
    g_autofree char *workspace = arena_workspace(settings);
    g_autofree char *project = path_join(workspace, "projects", json_text(spec, "project"));
    json_set_text(spec, "workspace", workspace);
    json_set_text(spec, "project_directory", project);
    json_set_flag(spec, "sandbox", settings_switch(settings, SETTING_AAFL_SANDBOX));
    json_set_number(spec, "z3_seconds", settings_number(settings, SETTING_Z3_TIMEOUT_SECONDS));
    json_set_text(spec, "oss_fuzz_dir", settings_text(settings, SETTING_OSS_FUZZ_DIR));
    json_set_text(spec, "oss_fuzz_repo_url", settings_text(settings, SETTING_OSS_FUZZ_REPO_URL));
    json_set_text(spec, "oss_fuzz_storage_url", settings_text(settings, SETTING_OSS_FUZZ_STORAGE_URL));
    return spec;
}

void arena_spec_configure_sandbox(const json_object *spec)
{
    g_auto(GStrv) readable = json_texts(spec, "read_only");
    sandbox_configure(json_flag(spec, "sandbox"), readable);
}

json_object *arena_spec_request(json_object *spec, const char *job)
{
    json_object *request = NULL;
    json_object_deep_copy(spec, &request, NULL);
    json_set_text(request, "job", job);

    json_set_flag(request, "debug", log_enabled(LEVEL_DEBUG));
    return request;
}
