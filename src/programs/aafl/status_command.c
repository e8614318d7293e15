/* aafl status: what the database knows of one project, or of all. */
#include <stdio.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "programs/aafl/commands.h"
#include "programs/aafl/status_subject.h"
#include "report/text/metrics.h"
#include "report/text/status_text.h"
#include "report/tui/live_view.h"

#define ROWS 200     /* blockers of each state, and solutions, that are listed for a campaign */
#define TEXT_ROWS 20 /* of each list */
#define REPEAT_SECONDS 5.0

typedef struct {
    StatusSubject subject;
    gboolean json, metrics, watches;
    char *metrics_file;
    MainLoop main_loop;
    bool failing;
} Request;

static void request_clear(Request *request)
{
    main_loop_clear(&request->main_loop);
    subject_clear(&request->subject);
    g_free(request->metrics_file);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)

/* A list of many projects needs only their counts. */
static char *text_of(const StatusSubject *subject, GError **error)
{
    bool lists = scope_is_whole(&subject->scope);
    g_autoptr(json_object) counts = lists ? subject_status(subject, 0, error) : NULL;
    g_autofree char *overview = counts ? report_overview_text(counts) : NULL;
    if (lists && (!counts || status_count_projects(counts) != 1))
        return g_steal_pointer(&overview);
    g_autoptr(json_object) status = subject_status(subject, TEXT_ROWS, error);
    json_each (campaign, json_member(status, "campaigns"))
        if (!campaign_add_places(subject->scope.stores[0], campaign, TEXT_ROWS, error))
            return NULL;
    g_autofree char *details = status ? report_status_text(status) : NULL;
    return details ? g_strjoin("\n", details, overview, NULL) : NULL;
}

static char *answer(const Request *request, GError **error)
{
    if (!request->json && !request->metrics && !request->metrics_file)
        return text_of(&request->subject, error);
    g_autoptr(json_object) status = subject_status(&request->subject, request->json ? ROWS : 0, error);
    return !status            ? NULL
           : !request->json   ? metrics_text(status)
           : request->watches ? report_json_line(status)
                              : report_status_json(status);
}

static bool deliver(const Request *request, const char *text, GError **error)
{
    if (request->metrics_file)
        return write_text(request->metrics_file, text, error);
    return (fputs(text, stdout) >= 0 && fflush(stdout) == 0) || fail_errno(error, "cannot print the status");
}

/* A database that is away is waited for. */
static void repeat(void *data)
{
    Request *request = data;
    g_autoptr(GError) error = NULL;
    g_autofree char *text = answer(request, &error);
    if (!text && !request->failing)
        log_warning("%s; trying again", error->message);
    request->failing = !text;
    if (text && !deliver(request, text, &error))
        main_loop_end(error, &request->main_loop);
}

static bool follow(Request *request, GError **error)
{
    MainLoop *main_loop = &request->main_loop;
    g_autoptr(json_object) known = subject_status(&request->subject, 0, error);
    if (!known || !main_loop_open(main_loop, NULL, NULL, error))
        return false;
    bool repeats = request->json || request->metrics || request->metrics_file;
    LiveViewOptions view = {&request->subject.scope, false, main_loop_stop, main_loop};
    g_autoptr(LiveView) watch = repeats ? NULL : live_view_start(main_loop->loop, &view);
    g_autoptr(Timer) timer = timer_new(main_loop->loop, repeat, request);
    if (repeats) {
        repeat(request);
        timer_every(timer, REPEAT_SECONDS);
    }
    main_loop_run(main_loop);
    return main_loop_result(main_loop, error);
}

bool command_status(char **argv, GError **error)
{
    g_auto(Options) options = {0};
    g_auto(Request) request = {0};
    const GOptionEntry entries[] = {
        SUBJECT_OPTIONS(options),
        OPTION_SWITCH("watch", 0, &request.watches,
                      "follow it: a live view on a terminal, else a line for each change"),
        OPTION_SWITCH("json", 0, &request.json, "print one JSON object"),
        OPTION_SWITCH("metrics", 0, &request.metrics, "print metrics in Prometheus's text format"),
        OPTION_TEXT("metrics-file", 0, &request.metrics_file, "FILE", "write them there instead, in one step"),
        G_OPTION_ENTRY_NULL,
    };
    const Usage usage = {.synopsis = "[PROJECT]",
                         .summary = "Shows a campaign or an arena, while it runs or afterwards. With none named, lists "
                                    "every project and host.",
                         .entries = entries,
                         .takes_operand = true};
    if (!options_parse(&options, &usage, argv, error))
        return false;
    if (request.json && (request.metrics || request.metrics_file))
        return fail_usage(error, "both --json and metrics were asked for; use one of them");
    if (!subject_open(&request.subject, &options, error))
        return false;
    if (request.watches)
        return follow(&request, error);
    g_autofree char *text = answer(&request, error);
    return text && deliver(&request, text, error);
}
