/* aafl fuzz and aafl attach. */
#include "campaign/discovery/campaign_aim.h"
#include "campaign/setup/plan_builder.h"
#include "campaign/triage/triage_backlog.h"
#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/records/aim_report.h"
#include "findings/findings_summary.h"
#include "programs/aafl/command_options.h"
#include "programs/aafl/commands.h"
#include "programs/aafl/foreground_campaign.h"

typedef struct {
    char *seeds, *cmplog, *custom_mutator, *duration, *jobs, *address, *name, *accept_marker;
    char **afl_args; /* one text for each time it was given */
    char **afl_words;
    gboolean fail_on_finding, tui;
} CampaignFlags;

static void campaign_flags_clear(CampaignFlags *flags)
{
    g_free(flags->seeds);
    g_free(flags->cmplog);
    g_free(flags->custom_mutator);
    g_free(flags->duration);
    g_free(flags->jobs);
    g_free(flags->address);
    g_free(flags->name);
    g_free(flags->accept_marker);
    g_strfreev(flags->afl_args);
    g_strfreev(flags->afl_words);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CampaignFlags, campaign_flags_clear)

#define CAMPAIGN_OPTIONS(own, options)                                                                                 \
    OPTION_TEXT("output", 'o', &(options).flags[SETTING_AFL_OUTPUT_DIR], "OUT",                                        \
                "AFL++'s output directory, or a corpus to join"),                                                      \
        OPTION_TEXT("duration", 0, &(own).duration, "TIME", "stop after this long, such as 90s or 1h"),                \
        OPTION_TEXT("stall-time", 0, &(options).flags[SETTING_MIN_STALL_TIME_SECONDS], "TIME",                         \
                    "a stall is this long without a new edge; 0 counts queue cycles only"),                            \
        OPTION_TEXT("jobs", 'j', &(own).jobs, "N", "cores for all that aafl runs (default: 2)"),                       \
        OPTION_TEXT("address", 0, &(own).address, "ADDR", "aim at a function, parser.c:12, a patch or 0x1234"),        \
        OPTION_TEXT("accept-marker", 0, &(own).accept_marker, "TEXT", "report when the target first prints this"),     \
        OPTION_TEXT("name", 0, &(own).name, "NAME", "the campaign's name in aafl status"),                             \
        OPTION_SETTING("harvest", &(options).flags[SETTING_CARM_HARVEST],                                              \
                       "use no templates, and add one for each solve that gains edges"),                               \
        OPTION_SWITCH("tui", 0, &(own).tui, "show a live view, as aafl status --watch does"),                          \
        OPTION_FAIL_ON_FINDING(&(own).fail_on_finding),                                                                \
        OPTION_TEXT("sync-dir", 0, &(options).flags[SETTING_AFL_SYNC_DIR], "DIR",                                      \
                    "also write solutions there, for an afl-fuzz with -F DIR")

static bool split_afl_args(CampaignFlags *flags, GError **error)
{
    g_autofree char *text = g_strjoinv(" ", flags->afl_args);
    g_autoptr(GError) cause = NULL;
    if (g_shell_parse_argv(text, NULL, &flags->afl_words, &cause))
        return true;
    return g_error_matches(cause, G_SHELL_ERROR, G_SHELL_ERROR_EMPTY_STRING) ||
           fail_usage(error, "--afl-args has a quote that is never closed; write it as for a shell");
}

static void prefer(char **value, char *flag)
{
    *value = flag ? flag : *value;
}

/* The arena's section with the flags laid over it. It borrows from both. */
static bool merge_request(ArenaCampaign *request, CampaignFlags *flags, const Options *options, GError **error)
{
    *request = *options->campaign;
    request->target = options->target;
    prefer(&request->seeds, flags->seeds);
    prefer(&request->cmplog, flags->cmplog);
    prefer(&request->custom_mutator, flags->custom_mutator);
    prefer(&request->duration, flags->duration);
    prefer(&request->address, flags->address);
    prefer(&request->name, flags->name);
    prefer(&request->accept_marker, flags->accept_marker);
    if (request->accept_marker && !*request->accept_marker)
        return fail_usage(error, "--accept-marker is empty; give the text that the target prints");
    if (flags->afl_args) {
        if (!split_afl_args(flags, error))
            return false;
        request->afl_args = flags->afl_words;
    }
    guint64 jobs = request->jobs;
    if ((flags->jobs && !g_ascii_string_to_unsigned(flags->jobs, 10, 1, PLAN_MAX_JOBS, &jobs, NULL)) ||
        jobs > PLAN_MAX_JOBS)
        return fail_usage(error, "-j must count cores; give a whole number from 1 to %d", PLAN_MAX_JOBS);
    request->jobs = (int)jobs;
    return true;
}

static bool run(const Usage *usage, char **argv, CampaignFlags *flags, Options *options, GError **error)
{
    ArenaCampaign request;
    double seconds = 0;
    if (!options_parse(options, usage, argv, error) || !merge_request(&request, flags, options, error) ||
        (request.duration && !duration_parse(request.duration, "--duration", &seconds, error)))
        return false;
    bool fuzz = g_str_equal(usage->section, "fuzz");
    g_autoptr(Plan) plan = (fuzz ? plan_fuzz : plan_attach)(&request, options->settings, error);
    if (!plan || !foreground_run(plan, options->settings, seconds, flags->tui, error))
        return false;
    g_autoptr(json_object) aim = plan->address ? campaign_aim_load(plan) : NULL;
    aim_report_print(aim, plan->address);
    g_autofree char *folder = plan_findings_path(plan);
    unsigned failures = findings_print_summary(folder, triage_count_unjudged(folder, plan->output), plan->output);
    return !flags->fail_on_finding || fail_if_found(failures, folder, error);
}

bool command_fuzz(char **argv, GError **error)
{
    g_auto(Options) options = {0};
    g_auto(CampaignFlags) flags = {0};
    const GOptionEntry entries[] = {
        OPTION_TEXT("input", 'i', &flags.seeds, "SEEDS", "a directory of seeds, or one file; not needed to resume"),
        CAMPAIGN_OPTIONS(flags, options),
        OPTION_TEXT("cmplog", 'c', &flags.cmplog, "BINARY", "the target as built with AFL_LLVM_CMPLOG=1"),
        OPTION_TEXT("custom-mutator", 0, &flags.custom_mutator, "LIB", "a custom mutator for afl-fuzz"),
        OPTION_LIST("afl-args", 0, &flags.afl_args, "ARGS", "more options for afl-fuzz, such as '-x words.dict'"),
        G_OPTION_ENTRY_NULL,
    };
    const Usage usage = {
        .synopsis = "-i SEEDS -o OUT -- TARGET [ARG|@@]...",
        .summary = "Runs AFL++, and solves the checks that it stalls on. Run it again to resume.",
        .entries = entries,
        .takes_target = true,
        .section = "fuzz",
    };
    return run(&usage, argv, &flags, &options, error);
}

bool command_attach(char **argv, GError **error)
{
    g_auto(Options) options = {0};
    g_auto(CampaignFlags) flags = {0};
    const GOptionEntry entries[] = {CAMPAIGN_OPTIONS(flags, options), G_OPTION_ENTRY_NULL};
    const Usage usage = {
        .synopsis = "-o OUT [-- TARGET [ARG|@@]...]",
        .summary =
            "Joins a running campaign of AFL++, libFuzzer or honggfuzz, and solves the checks that it stalls on.",
        .entries = entries,
        .takes_target = true,
        .section = "attach",
    };
    return run(&usage, argv, &flags, &options, error);
}
