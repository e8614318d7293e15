/* aafl status: what the database knows of one campaign, or of all. */
#include <stdio.h>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "report/status.h"
#include "store/campaigns.h"
#include "store/status.h"

#define ROWS 200 /* blockers of each state, and solutions, that are listed for a campaign */

/* With no DSN, OUT's own database wins over that of AAFL_STATE_DIR, unless a project is named. None is created. */
static Store *open_store(const Options *options, const char *output, GError **error)
{
    const char *dsn = settings_text(options->settings, SETTING_POSTGRES_DSN);
    const char *shared = settings_text(options->settings, SETTING_AAFL_STATE_DIR);
    if (dsn)
        return store_open(dsn, NULL, error);
    g_autofree char *own = store_state_directory_of(output);
    bool has_own = store_has_private_cluster(own), has_shared = store_has_private_cluster(shared);
    if (has_own && !(options->operand && has_shared))
        return store_open(NULL, own, error);
    if (has_shared)
        return store_open(NULL, shared, error);
    fail_usage(error, "%s holds no database of aafl; name a campaign's output directory with -o, or set POSTGRES_DSN",
               output);
    return NULL;
}

static json_object *find_status(const Options *options, GError **error)
{
    const char *output = settings_text(options->settings, SETTING_AFL_OUTPUT_DIR);
    g_autoptr(Store) store = open_store(options, output, error);
    StatusQuery wanted = {.name = options->operand, .rows = ROWS};
    if (!store || (!wanted.name && !store_campaign_find(store, output, &wanted.campaign, error)))
        return NULL;
    if (options->flags[SETTING_AFL_OUTPUT_DIR] && !wanted.campaign) {
        fail_usage(error, "the database has no campaign in %s; check -o, and use the POSTGRES_DSN that it ran with",
                   output);
        return NULL;
    }
    g_autoptr(json_object) status = store_status(store, &wanted, error);
    if (status && wanted.name && !json_object_array_length(json_object_object_get(status, "campaigns"))) {
        fail_usage(error, "the database has no project named %s; for an output directory, use -o", wanted.name);
        return NULL;
    }
    return g_steal_pointer(&status);
}

bool command_status(char **argv, GError **error)
{
    g_auto(Options) options = {0};
    gboolean json = false;
    const GOptionEntry entries[] = {
        OPTION_TEXT("output", 'o', &options.flags[SETTING_AFL_OUTPUT_DIR], "OUT", "the campaign's output directory"),
        OPTION_SWITCH("json", 0, &json, "print one JSON object"),
        G_OPTION_ENTRY_NULL,
    };
    const Usage usage = {.synopsis = "[PROJECT]",
                         .summary = "Shows a campaign's blockers, solutions and coverage, while it runs or afterwards.",
                         .entries = entries,
                         .takes_operand = true};
    if (!options_parse(&options, &usage, argv, error))
        return false;
    if (options.operand && options.flags[SETTING_AFL_OUTPUT_DIR])
        return fail_usage(error, "both a project and -o were given; use one of them");
    g_autoptr(json_object) status = find_status(&options, error);
    if (!status)
        return false;
    g_autofree char *text = json ? report_status_json(status) : report_status_text(status);
    return (fputs(text, stdout) >= 0 && fflush(stdout) == 0) || fail_errno(error, "cannot print the status");
}
