#include "campaign/discovery/survey_request.h"

#include "campaign/afl/afl_peer.h"
#include "common/base/corpus.h"
#include "common/job/job.h"
#include "db/tables/store_blockers.h"

#define LEADING_SEEDS 8
#define MOST_BLOCKERS_PER_EDGE 3
#define MOST_BLOCKERS 5000 /* the highest ranked; more than one solver can work in a day */

struct SurveyRequest {
    SurveyOptions options;
    GPtrArray *blockers;
    Job *job;
};

/*
 * The user's seeds go first: they show most guards, and afl-fuzz trims from its copies all that lies behind the first
 * failing check. Then come the solutions, whether or not afl-fuzz kept them, since the blockers behind them are wanted
 * next.
 */
static char **list_inputs(const CampaignContext *context, int64_t solutions)
{
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    g_auto(GStrv) seeds = context->plan->seeds ? corpus_list(context->plan->seeds, NULL) : NULL;
    char **seed = seeds;
    while (seeds && *seed && seed < seeds + LEADING_SEEDS)
        g_strv_builder_add(paths, *seed++);
    for (int64_t number = solutions - 1; number >= 0; number--) {
        g_autofree char *path = afl_peer_file(context->plan->output, number);
        g_strv_builder_add(paths, path);
    }
    observer_list_inputs(context->observer, paths);
    if (seeds)
        g_strv_builder_addv(paths, (const char **)seed);
    return g_strv_builder_end(paths);
}

static void on_result(const char *kind, json_object *value, void *data)
{
    SurveyRequest *survey = data;
    Blocker *blocker = g_str_equal(kind, "blocker") ? blocker_from_json(value) : NULL;
    if (blocker)
        g_ptr_array_add(survey->blockers, blocker);
}

static void on_end(json_object *done, const GError *error, void *data)
{
    const SurveyRequest *survey = data;
    survey->options.func(&(SurveyResult){survey->blockers, done, error}, survey->options.data);
}

SurveyRequest *survey_request_start(const CampaignContext *context, const SurveyOptions *options, GError **error)
{
    g_auto(GStrv) known = store_blockers_open_keys(context->store, context->id, error);
    if (!known)
        return NULL;
    g_auto(GStrv) inputs = list_inputs(context, options->solutions);
    g_autofree char *cache = plan_state_path(context->plan, "survey.cache");
    g_autoptr(json_object) request = plan_job_request(context->plan, "survey", inputs, options->seconds);
    json_set_text(request, "cache", cache);
    g_autofree char *visits = plan_state_path(context->plan, PLAN_VISITS);
    json_set_text(request, "visits", visits);
    json_set_number(request, "retention", settings_number(context->settings, SETTING_RETENTION_TIME));
    json_set_integer(request, "limit", MOST_BLOCKERS);
    json_set_integer(request, "limit_per_edge", options->is_aimed ? 0 : MOST_BLOCKERS_PER_EDGE);
    json_set_texts(request, "known", known);
    if (options->notes_aim)
        plan_add_aim(context->plan, request);
    json_set_flag(request, "all_blockers", !options->is_aimed);
    json_set_flag(request, "find_guards", true);
    json_set_number(request, "trial_seconds", options->trial_seconds);
    json_set_texts(request, "closed_guards", options->enforced_guards);
    if (!job_request_set_solver(request, NULL, context->settings, error))
        return NULL;

    g_autoptr(SurveyRequest) survey = g_new0(SurveyRequest, 1);
    survey->options = *options;
    survey->blockers = g_ptr_array_new_with_free_func((GDestroyNotify)blocker_free);
    survey->job = job_start(context->loop, request, on_result, on_end, survey, error);
    return survey->job ? g_steal_pointer(&survey) : NULL;
}

void survey_request_free(SurveyRequest *survey)
{
    if (!survey)
        return;
    job_free(survey->job);
    g_ptr_array_unref(survey->blockers);
    g_free(survey);
}
