/* aafl dictionary: the keywords and magic numbers that a target compares its input with. */
#include <stdio.h>

#include "campaign/afl/afl_dictionary.h"
#include "common/base/error.h"
#include "common/base/log.h"
#include "common/job/job.h"
#include "db/store_secrets.h"
#include "programs/aafl/campaign_request.h"
#include "programs/aafl/commands.h"

static bool add_traced(AflDictionary *dictionary, const RequestFlags *flags, const Options *options, GError **error)
{
    g_autoptr(json_object) request = request_from_campaign("survey", flags, options, error), done = NULL;
    if (!request || !secrets_check_isolation(options->settings, error) ||
        !job_request_set_solver(request, NULL, options->settings, error))
        return false;
    json_set_flag(request, "replay", true);
    json_set_flag(request, "tokens", true);
    json_set_integer(request, "limit", 1);
    if (!job_run(request, NULL, NULL, &done, error))
        return false;
    json_each (text, json_member(done, "tokens")) {
        g_autoptr(GBytes) token = json_to_bytes(text);
        afl_dictionary_add(dictionary, g_bytes_get_data(token, NULL), g_bytes_get_size(token));
    }
    return done || fail(error, "interrupted before the inputs were traced");
}

bool command_dictionary(char **argv, GError **error)
{
    g_auto(Options) options = {0};
    g_auto(RequestFlags) flags = {0};
    const GOptionEntry entries[] = {
        OPTION_CAMPAIGN(options),
        OPTION_TEXT("input", 'i', &flags.inputs, "INPUTS", "trace this input, or a directory of them"),
        OPTION_TEXT("duration", 0, &flags.duration, "TIME", "stop tracing after this long (60s; 0 for no limit)"),
        G_OPTION_ENTRY_NULL,
    };
    const Usage usage = {
        .synopsis = "-o OUT | -i INPUTS -- TARGET [ARG|@@]...",
        .summary = "Prints the keywords and magic numbers that the target looks for, as a dictionary for afl-fuzz -x.",
        .entries = entries,
        .takes_target = true,
        .seldom_runs_target = true,
    };
    if (!options_parse(&options, &usage, argv, error))
        return false;
    g_autoptr(AflDictionary) dictionary = afl_dictionary_open(options.flags[SETTING_AFL_OUTPUT_DIR]);
    bool traces = !*afl_dictionary_text(dictionary) || flags.inputs || flags.duration;
    if (traces && !add_traced(dictionary, &flags, &options, error))
        return false;
    if (!*afl_dictionary_text(dictionary))
        log_warning("on these inputs, the target compares with no keyword or magic number");
    fputs(afl_dictionary_text(dictionary), stdout);
    return true;
}
