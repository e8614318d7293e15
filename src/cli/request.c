#include "cli/request.h"

#include "base/corpus.h"
#include "base/duration.h"
#include "base/environment.h"
#include "base/error.h"
#include "blocker/job.h"
#include "target/emulator.h"

#define DEFAULT_DURATION "60s"

void request_flags_clear(RequestFlags *flags)
{
    g_free(flags->inputs);
    g_free(flags->duration);
    g_free(flags->address);
}

static Target *target_from_options(const Options *options, GError **error)
{
    g_auto(GStrv) env = environment_for_target(NULL);
    for (char **variable = options->campaign->env; variable && *variable; variable++) {
        g_auto(GStrv) pair = g_strsplit(*variable, "=", 2);
        env = g_environ_setenv(env, pair[0], pair[1], TRUE);
    }
    return target_new(options->target, env, NULL, NULL, error);
}

json_object *request_from_options(const char *kind, const RequestFlags *flags, const Options *options, GError **error)
{
    double seconds = 0;
    if (!duration_parse(flags->duration ? flags->duration : DEFAULT_DURATION, "--duration", &seconds, error))
        return NULL;
    const char *corpus = flags->inputs ? flags->inputs : options->campaign->seeds;
    if (!corpus) {
        fail_usage(error, "no seeds were given; add -i with a sample input, or a directory of them");
        return NULL;
    }
    g_autoptr(Target) target = target_from_options(options, error);
    const char *stated = settings_text(options->settings, SETTING_TARGET_ARCHITECTURE);
    g_auto(GStrv) inputs = target && target_check_processor(target, stated, error) ? corpus_list(corpus, error) : NULL;
    if (!inputs)
        return NULL;
    json_object *request = job_request_new(kind, target_to_json(target), inputs, seconds);
    json_set_text(request, "address", flags->address ? flags->address : options->campaign->address);
    return request;
}
