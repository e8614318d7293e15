#include "programs/aafl/campaign_request.h"

#include "campaign/afl/afl_instance.h"
#include "common/base/corpus.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "programs/aafl/findings_place.h"

static char **list_queues(const char *output, GError **error)
{
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    g_auto(GStrv) instances = afl_instances(output);
    for (char **instance = instances; *instance; instance++) {
        g_autofree char *queue = path_join(*instance, "queue");
        g_auto(GStrv) entries = corpus_list(queue, NULL);
        if (entries)
            g_strv_builder_addv(all, (const char **)entries);
    }
    g_auto(GStrv) inputs = g_strv_builder_end(all);
    return *inputs || fail_usage(error, "the queues in %s are empty; name inputs with -i", output)
               ? g_steal_pointer(&inputs)
               : NULL;
}

json_object *request_from_campaign(const char *kind, const RequestFlags *flags, const Options *options, GError **error)
{
    const char *output = options->flags[SETTING_AFL_OUTPUT_DIR];
    if (!output)
        return request_from_options(kind, flags, options, error);
    g_auto(FindingsPlace) place = {0};
    if (!findings_place_open(&place, options, NULL) || !place.output) {
        fail_usage(error, "%s is not the output directory of an AFL++ campaign; for a folder of inputs, use -i",
                   output);
        return NULL;
    }
    g_autoptr(Target) target = findings_place_target(&place, options, error);
    g_auto(GStrv) inputs = !target         ? NULL
                           : flags->inputs ? corpus_list(flags->inputs, error)
                                           : list_queues(place.output, error);
    return inputs ? request_on_inputs(kind, flags, options, target, inputs, error) : NULL;
}
