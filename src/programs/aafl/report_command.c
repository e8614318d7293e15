/* aafl report: a page, a plot and JSON about one campaign or arena. */
#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "programs/aafl/commands.h"
#include "programs/aafl/status_subject.h"
#include "report/data/report_content.h"
#include "report/report_files.h"

#define ARENA_FOLDER "arena" /* for the arena of a project that also has a campaign */

/* Takes the report; NULL stands for a failure. */
static bool publish(json_object *taken, const char *directory, GError **error)
{
    g_autoptr(json_object) report = taken;
    g_autofree char *page = path_join(directory, REPORT_PAGE);
    if (!report || !publish_report(report, directory, error))
        return false;
    print_line("%s", page);
    return true;
}

static bool write_reports(const StatusSubject *subject, json_object *status, const char *out, GError **error)
{
    const StatusScope *scope = &subject->scope;
    size_t count = status_count_projects(status), campaigns = json_count(json_member(status, "campaigns"));
    if (scope_is_whole(scope) && count == 0)
        return fail_usage(error, "the database holds no project yet; run aafl fuzz or aafl arena first");
    if (scope_is_whole(scope) && count > 1)
        return fail_usage(error, "the database holds %zu projects; name one, as aafl status lists them", count);
    json_object *campaign = status_foremost(status, "campaigns"), *arena = status_foremost(status, "arenas");
    if (campaigns > 1)
        log_info("%zu campaigns have that name; this is the one in %s on %s", campaigns, json_text(campaign, "output"),
                 json_text(campaign, "host"));
    if (campaign && !publish(report_of_campaign(scope->stores[0], json_integer(campaign, "id"), subject->output, error),
                             out, error))
        return false;
    StatusScope run = *scope;
    run.arena = json_text(arena, "uuid");
    g_autofree char *directory = campaign ? path_join(out, ARENA_FOLDER) : g_strdup(out);
    return !arena || publish(report_of_arena(&run, error), directory, error);
}

bool command_report(char **argv, GError **error)
{
    g_auto(Options) options = {0};
    g_auto(StatusSubject) subject = {0};
    g_autofree char *out = NULL;
    const GOptionEntry entries[] = {
        OPTION_TEXT("out", 0, &out, "DIR", "where the report's files go"),
        SUBJECT_OPTIONS(options),
        G_OPTION_ENTRY_NULL,
    };
    const Usage usage = {.synopsis = "[PROJECT] --out DIR",
                         .summary = "Writes a page, a plot and JSON about a campaign or an arena, running or finished.",
                         .entries = entries,
                         .takes_operand = true};
    if (!options_parse(&options, &usage, argv, error))
        return false;
    if (!out)
        return fail_usage(error, "no directory was given for the report; add --out DIR");
    g_autoptr(json_object) status = publish_check_place(out, error) && subject_open(&subject, &options, error)
                                        ? subject_status(&subject, 0, error)
                                        : NULL;
    return status && write_reports(&subject, status, out, error);
}
