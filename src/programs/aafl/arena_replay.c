#include "programs/aafl/arena_replay.h"

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/job/job.h"
#include "findings/finding_folder.h"
#include "harness/arena/build_config.h"
#include "harness/library/library_build.h"
#include "harness/records/arena_spec.h"

/* A run's builds are in its own workspace, whatever the settings name. */
static json_object *spec_for(const char *folder, const Options *options)
{
    json_object *spec = arena_spec_new(options->arena->library, options->settings);
    g_autofree char *parent = g_path_get_dirname(folder), *run = real_path(parent), *origin = path_join(run, "origin");
    g_autofree char *project = g_canonicalize_filename("../..", run),
                    *workspace = g_canonicalize_filename("../..", project);
    g_autofree char *out = g_canonicalize_filename(settings_text(options->settings, SETTING_AFL_OUTPUT_DIR), NULL);
    json_set_text(spec, "run_directory", run);
    json_set_text(spec, "out", out);
    if (g_file_test(origin, G_FILE_TEST_IS_REGULAR)) {
        json_set_text(spec, "project_directory", project);
        json_set_text(spec, "workspace", workspace);
    }
    return spec;
}

/* {the name of a configuration: {ids, args}} */
static json_object *choose_findings(const char *folder, const char *id)
{
    json_object *chosen = json_object_new_object();
    g_autoptr(FindingFolder) opened = finding_folder_open(folder);
    g_autoptr(GPtrArray) findings = finding_folder_list(opened);
    each_of (const Finding, finding, findings) {
        const char *name = json_text(finding->details, "configuration");
        if (id ? !g_str_equal(finding->id, id) : finding->reason != NULL)
            continue;
        json_object *group = json_map(chosen, name ? name : DEFAULT_CONFIGURATION);
        json_append_text(json_list(group, "ids"), finding->id);
        if (json_member(finding->details, "configuration_args"))
            json_share(group, finding->details, "configuration_args", NULL);
    }
    return chosen;
}

static json_object *run_to_end(json_object *request, GError **error)
{
    json_object *done = NULL;
    if (job_run(request, NULL, NULL, &done, error) && !done)
        fail(error, "the replay was interrupted");
    return done;
}

/* `base` is the default build, or NULL to make that. */
static json_object *build_with(json_object *spec, const json_object *base, json_object *args, GError **error)
{
    g_autoptr(json_object) request = arena_spec_request(spec, arena_job_names[ARENA_JOB_BUILD]);
    json_set_text(request, "base_build", json_text(base, "directory"));
    json_object_object_add(request, "configuration_args", json_object_get(args));
    g_autoptr(json_object) done = run_to_end(request, error);
    return done ? library_build_load(json_text(done, "directory"), error) : NULL;
}

/* A finding of release 0.1.0 has only the name of its configuration. */
static json_object *build_other(json_object *spec, json_object *base, const char *name, json_object *group,
                                GError **error)
{
    json_object *args = json_member(group, "configuration_args");
    json_each (known, args ? NULL : json_member(base, "configurations"))
        if (g_str_equal(json_text(known, "slug"), name))
            args = json_member(known, "args");
    if (!args)
        fail_usage(error, "the options of the configuration %s are not known here; use aafl arena --resume", name);
    return args ? build_with(spec, base, args, error) : NULL;
}

bool arena_replay(const char *folder, const char *id, const Options *options, GError **error)
{
    if (!options->arena || !options->arena->library)
        return fail_usage(error, "these findings are a library's, which must be built; add -a with its arena file");
    g_autoptr(json_object) spec = spec_for(folder, options), chosen = choose_findings(folder, id);
    if (json_object_object_length(chosen) == 0)
        return true;
    g_autoptr(json_object) base = build_with(spec, NULL, NULL, error);
    if (!base)
        return false;
    json_object_object_foreach (chosen, name, group) {
        g_autoptr(json_object) build = g_str_equal(name, DEFAULT_CONFIGURATION)
                                           ? json_object_get(base)
                                           : build_other(spec, base, name, group, error);
        g_autoptr(json_object) request = arena_spec_request(spec, arena_job_names[ARENA_JOB_REPLAY]);
        json_set_text(request, "build_directory", json_text(build, "directory"));
        json_share(request, group, "ids", NULL);
        g_autoptr(json_object) done = build ? run_to_end(request, error) : NULL;
        if (!done)
            return false;
    }
    return true;
}
