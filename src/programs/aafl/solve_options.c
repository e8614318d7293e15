#include "programs/aafl/solve_options.h"

#include "campaign/afl/afl_arguments.h"
#include "common/base/corpus.h"
#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/text.h"
#include "common/config/patch_file.h"
#include "common/job/job.h"
#include "common/spawn/target_environment.h"
#include "engine/process/qemu_choice.h"

#define DEFAULT_DURATION "60s"

void request_flags_clear(RequestFlags *flags)
{
    g_free(flags->inputs);
    g_free(flags->duration);
    g_free(flags->address);
}

char **options_target_environment(const Options *options)
{
    g_auto(GStrv) names = settings_named_variables(options->settings);
    char **env = environment_for_target_with(NULL, names);
    for (char **variable = options->campaign->env; variable && *variable; variable++) {
        g_auto(GStrv) pair = g_strsplit(*variable, "=", 2);
        env = g_environ_setenv(env, pair[0], pair[1], TRUE);
    }
    return env;
}

static Target *target_from_options(const Options *options, GError **error)
{
    g_auto(GStrv) env = options_target_environment(options);
    return target_new(options->target, env, NULL, NULL, error);
}

/* A target may go by the name of its file, so it gets the extension that most of the samples have. */
static char *usual_extension(char *const *inputs)
{
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *usual = NULL;
    unsigned most = 0;
    for (; *inputs; inputs++) {
        char *extension = text_capture(*inputs, "[^/]\\.((?:tar\\.)?[\\w+-]{1,16})\\z");
        if (!extension)
            continue;
        unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, extension)) + 1;
        if (count > most) {
            most = count;
            g_free(usual);
            usual = g_strdup(extension);
        }
        g_hash_table_insert(counts, extension, GUINT_TO_POINTER(count));
    }
    return g_steal_pointer(&usual);
}

static bool read_duration(const RequestFlags *flags, double *seconds, GError **error)
{
    return duration_parse(flags->duration ? flags->duration : DEFAULT_DURATION, "--duration", seconds, error);
}

json_object *request_from_options(const char *kind, const RequestFlags *flags, const Options *options, GError **error)
{
    if (!read_duration(flags, &(double){0}, error))
        return NULL;
    const char *corpus = flags->inputs ? flags->inputs : options->campaign->seeds;
    if (!corpus) {
        fail_usage(error, "no seeds were given; add -i with a sample input, or a directory of them");
        return NULL;
    }
    g_autoptr(Target) target = target_from_options(options, error);
    const char *stated = settings_text(options->settings, SETTING_TARGET_ARCHITECTURE);
    g_auto(GStrv) inputs =
        target && target_check_architecture(target, stated, error) ? corpus_list(corpus, error) : NULL;
    if (!inputs)
        return NULL;
    g_autoptr(AflArguments) afl =
        afl_arguments_parse(options->campaign->afl_args ? options->campaign->afl_args : (char *[]){NULL}, NULL);
    const char *given = afl ? afl_arguments_value(afl, 'e') : NULL;
    target->extension = given ? g_strdup(given) : usual_extension(inputs);
    return request_on_inputs(kind, flags, options, target, inputs, error);
}

json_object *request_on_inputs(const char *kind, const RequestFlags *flags, const Options *options,
                               const Target *target, char *const *inputs, GError **error)
{
    double seconds = 0;
    const char *address = flags->address ? flags->address : options->campaign->address;
    g_auto(GStrv) changed_lines = NULL;
    if (!read_duration(flags, &seconds, error) || !patch_read_if_named(address, &changed_lines, error))
        return NULL;
    json_object *request = job_request_new(kind, target_to_json(target), inputs, seconds);
    json_set_text(request, "address", address);
    if (changed_lines)
        json_set_texts(request, "changed_lines", changed_lines);
    return request;
}
