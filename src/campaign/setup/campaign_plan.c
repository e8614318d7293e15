#include "campaign/setup/campaign_plan.h"

#include <string.h>

#include "campaign/afl/afl_file.h"
#include "campaign/afl/afl_instance.h"
#include "campaign/afl/afl_programs.h"
#include "campaign/afl/afl_resume.h"
#include "campaign/afl/afl_setup.h"
#include "common/base/error.h"
#include "common/job/job.h"
#include "db/store.h"
#include "findings/finding_folder.h"

#define FIRST_VERSION_WITH_MOPT_IN_HAVOC 501

void plan_free(Plan *plan)
{
    if (!plan)
        return;
    g_free(plan->output);
    g_free(plan->name);
    g_free(plan->address);
    g_strfreev(plan->changed_lines);
    g_free(plan->sync_directory);
    target_free(plan->target);
    afl_arguments_free(plan->options);
    g_free(plan->afl_fuzz);
    g_free(plan->seeds);
    g_free(plan->cmplog);
    g_strfreev(plan->env);
    g_strfreev(plan->named_variables);
    g_free(plan->accept_marker);
    g_free(plan->joined);
    g_free(plan->corpus);
    g_free(plan->artifacts);
    g_free(plan->parent_output);
    g_free(plan->patched_libraries);
    g_free(plan->library_path);
    g_free(plan);
}

json_object *plan_to_json(const Plan *plan)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    afl_arguments_write(plan->options, NULL, "", words);
    g_auto(GStrv) options = g_strv_builder_end(words);

    json_object *object = json_object_new_object();
    json_set_text(object, "output", plan->output);
    json_set_text(object, "name", plan->name);
    json_set_text(object, "address", plan->address);
    if (plan->changed_lines)
        json_set_texts(object, "changed_lines", plan->changed_lines);
    json_set_text(object, "sync_directory", plan->sync_directory);
    json_object_object_add(object, "target", target_to_json(plan->target));
    json_set_texts(object, "options", options);
    json_set_text(object, "accept_marker", plan->accept_marker);
    json_set_text(object, "joined", plan->joined);
    json_set_text(object, "corpus", plan->corpus);
    json_set_text(object, "artifacts", plan->artifacts);
    json_set_flag(object, "has_coverage", plan->has_coverage);
    json_set_integer(object, "cores", plan->cores);
    json_set_integer(object, "fuzzers", plan->fuzzers);
    json_set_text(object, "afl_fuzz", plan->afl_fuzz);
    json_set_text(object, "seeds", plan->seeds);
    json_set_text(object, "cmplog", plan->cmplog);
    json_set_texts(object, "env", plan->env);
    json_set_texts(object, "named_variables", plan->named_variables);
    return object;
}

Plan *plan_from_json(const json_object *object, GError **error)
{
    g_autoptr(Plan) plan = g_new0(Plan, 1);
    plan->output = g_strdup(json_text(object, "output"));
    plan->name = g_strdup(json_text(object, "name"));
    plan->address = g_strdup(json_text(object, "address"));
    plan->changed_lines = json_texts(object, "changed_lines");
    plan->sync_directory = g_strdup(json_text(object, "sync_directory"));
    plan->accept_marker = g_strdup(json_text(object, "accept_marker"));
    plan->joined = g_strdup(json_text(object, "joined"));
    plan->corpus = g_strdup(json_text(object, "corpus"));
    plan->artifacts = g_strdup(json_text(object, "artifacts"));
    plan->has_coverage = json_flag(object, "has_coverage");
    plan->cores = (int)json_integer(object, "cores");
    plan->fuzzers = (int)json_integer(object, "fuzzers");
    plan->afl_fuzz = g_strdup(json_text(object, "afl_fuzz"));
    plan->seeds = g_strdup(json_text(object, "seeds"));
    plan->cmplog = g_strdup(json_text(object, "cmplog"));
    plan->env = json_texts(object, "env");
    plan->named_variables = json_texts(object, "named_variables");
    if (!plan->output || plan->cores < 1 || !(plan->fuzzers > 0 ? plan->afl_fuzz : plan->joined)) {
        fail_usage(error, "that is not the plan of a campaign; start one with aafl fuzz or aafl attach");
        return NULL;
    }
    g_auto(GStrv) options = json_texts(object, "options");
    plan->options = afl_arguments_parse(options, error);
    plan->target = plan->options ? target_from_json(json_object_object_get(object, "target"), error) : NULL;
    return plan->target ? g_steal_pointer(&plan) : NULL;
}

int plan_afl_version(const Plan *plan)
{
    Plan *cache = (Plan *)plan;
    if (!plan->knows_afl_version)
        cache->afl_version = afl_program_version(plan->afl_fuzz);
    cache->knows_afl_version = true;
    return plan->afl_version;
}

const char *plan_mutator_obstacle(const Plan *plan)
{
    const char *mopt = afl_arguments_value(plan->options, 'L');
    if (mopt && !g_str_equal(mopt, "-1") && plan_afl_version(plan) < FIRST_VERSION_WITH_MOPT_IN_HAVOC)
        return "-L excludes custom mutators";
    if (g_environ_getenv(plan->env, "AFL_POST_PROCESS_KEEP_ORIGINAL"))
        return "AFL_POST_PROCESS_KEEP_ORIGINAL would queue the wrong bytes";
    return NULL;
}

const char *plan_separate_cmplog(const Plan *plan)
{
    return g_strcmp0(plan->cmplog, plan->target->program) != 0 ? plan->cmplog : NULL;
}

char *plan_instance(const Plan *plan, int index)
{
    if (plan->joined)
        return g_strdup(plan->joined);
    if (index > 0)
        return g_strdup_printf("%s/secondary%d", plan->output, index);
    const char *main_name = afl_arguments_value(plan->options, 'M');
    const char *name = main_name ? main_name : afl_arguments_value(plan->options, 'S');
    name = name ? name : AFL_LONE_INSTANCE;
    return g_strdup_printf("%s/%.*s", plan->output, (int)strcspn(name, ":"), name); /* -M takes NAME:1/2 */
}

/* aafl's own further fuzzers keep their names, and a queue without fuzzer_setup is some other tool's. */
static bool can_be_primary(const char *instance)
{
    return !g_regex_match_simple("/secondary\\d+$", instance, G_REGEX_RAW, 0) && afl_can_resume(instance) &&
           afl_file_exists(instance, "fuzzer_setup") && !afl_instance_process(instance);
}

void plan_adopt_instance(Plan *plan)
{
    g_autofree char *first = plan_instance(plan, 0);
    if (afl_arguments_have_any(plan->options, "MSn") || afl_can_resume(first))
        return;
    g_auto(GStrv) instances = afl_instances(plan->output);
    const char *best = NULL;
    bool was_main = false;
    for (char **instance = instances; *instance && !was_main; instance++) {
        if (!can_be_primary(*instance))
            continue;
        was_main = afl_was_started_as_main(*instance);
        if (!best || was_main)
            best = *instance;
    }
    if (!best)
        return;
    bool is_main = was_main || afl_arguments_have_any(plan->options, "F");
    g_array_prepend_vals(plan->options->options, &(AflOption){is_main ? 'M' : 'S', g_path_get_basename(best)}, 1);
}

char *plan_state_path(const Plan *plan, const char *name)
{
    g_autofree char *state = store_state_directory_of(plan->output);
    return g_build_filename(state, name, NULL);
}

char *plan_findings_path(const Plan *plan)
{
    return g_build_filename(plan->output, FINDINGS_FOLDER, NULL);
}

void plan_add_aim(const Plan *plan, json_object *request)
{
    json_set_text(request, "address", plan->address);
    if (plan->changed_lines)
        json_set_texts(request, "changed_lines", plan->changed_lines);
    json_set_flag(request, "awaits_libraries", true);
    json_set_flag(request, "aim_inputs", true);
}

json_object *plan_job_request(const Plan *plan, const char *kind, char *const *inputs, double seconds)
{
    json_object *request = job_request_new(kind, target_to_json(plan->target), inputs, seconds);
    g_autofree char *findings = plan_findings_path(plan);
    json_set_text(request, "findings", findings);
    return request;
}
