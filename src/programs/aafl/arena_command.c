/* aafl arena: supervises aafl-harnessd. */
#include <stdio.h>

#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/text.h"
#include "common/service/daemon_main.h"
#include "common/service/supervised_daemon.h"
#include "common/spawn/sandbox.h"
#include "harness/arena/arena_run.h"
#include "harness/arena/run_directory.h"
#include "harness/bundle/bundle.h"
#include "harness/records/arena_spec.h"
#include "llm/client/llm_choice.h"
#include "programs/aafl/commands.h"
#include "programs/aafl/library_options.h"
#include "report/data/invocation.h"

#define STOP_SECONDS 300 /* to check the corpora and write the bundle; aafl@.service allows the same */

typedef struct {
    MainLoop *main_loop;
    char *summary;
    unsigned findings;
} Supervisor;

static void on_end(const GError *error, void *data)
{
    main_loop_end(error, ((Supervisor *)data)->main_loop);
}

static void on_news(const char *line, G_GNUC_UNUSED bool cut, void *data)
{
    Supervisor *supervisor = data;
    g_autoptr(json_object) news = json_tokener_parse(line);
    g_autoptr(GError) error = daemon_error_in(news);
    if (error)
        on_end(error, supervisor);
    else if (!supervisor->summary)
        supervisor->summary = g_strdup(json_text(news, "summary"));
    supervisor->findings = MAX(supervisor->findings, json_integer(news, "findings"));
}

static bool supervise(json_object *spec, const Settings *settings, bool strict, GError **error)
{
    g_auto(MainLoop) main_loop = {0};
    Supervisor supervisor = {.main_loop = &main_loop};
    g_auto(GStrv) env = settings_environment(settings);
    SupervisedDaemonOptions options = {.part = PART_HARNESSD,
                                       .arguments = (char *[]){"--supervised", NULL},
                                       .env = env,
                                       .input = json_line(spec),
                                       .on_line = on_news,
                                       .on_end = on_end,
                                       .data = &supervisor,
                                       .stop_seconds = STOP_SECONDS};
    SupervisedDaemon *service =
        main_loop_open(&main_loop, NULL, NULL, error) ? supervised_daemon_start(main_loop.loop, &options, error) : NULL;
    if (!service)
        return false;
    main_loop_run(&main_loop);
    supervised_daemon_free(service);
    g_autofree char *summary = supervisor.summary;
    if (summary) {
        fputs(summary, stdout);
        print_line("The report and the bundle are in %s", json_text(spec, "out"));
    }
    return main_loop_result(&main_loop, error) &&
           (!strict || fail_if_found(supervisor.findings, json_text(spec, "out"), error));
}

bool command_arena(char **argv, GError **error)
{
    g_auto(Options) options = {0};
    g_autofree char *out = NULL;
    gboolean resumes = false, only_fuzzes = false, strict = false;
    const GOptionEntry entries[] = {
        OPTION_TEXT("out", 'o', &out, "DIR", "where the report and the bundle go (the run's directory)"),
        OPTION_SWITCH("resume", 0, &resumes, "go on with the latest run of that name"),
        OPTION_SWITCH("resume-fuzz-only", 0, &only_fuzzes, "only fuzz the harnesses that it has kept"),
        OPTION_FAIL_ON_FINDING(&strict),
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(json_object) spec = library_options_parse(
        &options, "Writes, vets and fuzzes libFuzzer harnesses for a library.", entries, argv, error);
    if (!spec)
        return false;
    if (resumes && only_fuzzes)
        return fail_usage(error, "both --resume and --resume-fuzz-only were given; use one of them");
    json_set_number(spec, "deadline", seconds_since_epoch() + json_number(spec, "budget.wall_clock_seconds"));
    json_set_flag(spec, "fuzz_only", only_fuzzes);
    json_set_flag(spec, "fail_on_finding", strict);
    arena_spec_configure_sandbox(spec);
    if (!llm_check(options.settings, error) || !sandbox_check(error) || (out && !bundle_check_place(out, error)) ||
        !place_run(spec, resumes || only_fuzzes, only_fuzzes, error))
        return false;
    g_autofree char *absolute = g_canonicalize_filename(out ? out : json_text(spec, "run_directory"), NULL);
    json_set_text(spec, "out", absolute);
    invocation_save(json_text(spec, "run_directory"), options.arena_path);
    return supervise(spec, options.settings, strict, error);
}
