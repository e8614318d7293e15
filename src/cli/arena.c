/* aafl arena: chooses the run's directory, and supervises aafl-harnessd. */
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "arena/run.h"
#include "base/daemon.h"
#include "base/duration.h"
#include "base/error.h"
#include "base/files.h"
#include "base/log.h"
#include "base/sandbox.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/library.h"
#include "cli/service.h"
#include "harness/order.h"

typedef struct {
    MainLoop *main_loop;
    char *summary;
} Supervisor;

/* NAME, then NAME-2 and so on. */
static char *numbered_run(const json_object *order, int number)
{
    g_autofree char *name =
        number == 1 ? g_strdup(json_text(order, "run")) : g_strdup_printf("%s-%d", json_text(order, "run"), number);
    return path_join(json_text(order, "project_directory"), "runs", name);
}

/* Tells apart libraries whose folders have one name. A URL may hold a password. */
static char *origin_of(const json_object *order)
{
    const char *source = json_text(order, "source");
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, source ? source : "", -1);
}

/* The highest number of a run of that name, with this origin unless it is NULL; or 0. Some may have been removed. */
static int latest_run(const json_object *order, const char *origin)
{
    g_autofree char *runs = path_join(json_text(order, "project_directory"), "runs");
    g_autoptr(GDir) entries = g_dir_open(runs, 0, NULL);
    int latest = 0;
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *digits = text_capture(name, "-([1-9]\\d{0,7})$");
        int number = digits && !g_str_equal(name, json_text(order, "run")) ? (int)g_ascii_strtoll(digits, NULL, 10) : 1;
        g_autofree char *directory = numbered_run(order, number), *path = path_join(directory, "origin");
        g_autofree char *own = read_text(path, 100);
        if (origin ? g_strcmp0(own, origin) == 0 : g_file_test(directory, G_FILE_TEST_EXISTS))
            latest = MAX(latest, number);
    }
    return latest;
}

static char *create_run(const json_object *order, GError **error)
{
    g_autofree char *runs = path_join(json_text(order, "project_directory"), "runs");
    if (!make_directory(runs, 0700, error))
        return NULL;
    for (int number = latest_run(order, NULL) + 1;; number++) {
        g_autofree char *directory = numbered_run(order, number);
        if (mkdir(directory, 0700) == 0)
            return g_steal_pointer(&directory);
        if (errno != EEXIST && !fail_errno(error, "cannot make %s", directory))
            return NULL;
    }
}

static bool enter_run(json_object *order, bool resumes, bool only_fuzzes, GError **error)
{
    g_autofree char *origin = origin_of(order);
    int latest = latest_run(order, origin);
    if (only_fuzzes && latest == 0)
        return fail_usage(error, "%s has no run named %s to resume; check -w, source: and run:",
                          json_text(order, "project_directory"), json_text(order, "run"));
    if (resumes && latest == 0)
        log_info("there is no run on this source to resume; starting one");
    g_autofree char *directory = resumes && latest > 0 ? numbered_run(order, latest) : create_run(order, error);
    if (!directory)
        return false;
    g_autofree char *lock = path_join(directory, "command.lock"), *id_path = path_join(directory, "id");
    g_autofree char *uuid = read_text(id_path, 100), *name = g_path_get_basename(directory);
    g_autofree char *origin_path = path_join(directory, "origin");
    if (lock_file(lock, 0, error) < 0 || (!uuid && !write_text(id_path, uuid = g_uuid_string_random(), error)) ||
        !write_text(origin_path, origin, error))
        return false;
    log_info("the run is in %s", directory);
    json_set_text(order, "uuid", uuid);
    json_set_text(order, "run", name);
    json_set_text(order, "run_directory", directory);
    return true;
}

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
}

static bool supervise(json_object *order, const Settings *settings, GError **error)
{
    g_auto(MainLoop) main_loop = {0};
    Supervisor supervisor = {.main_loop = &main_loop};
    g_auto(GStrv) env = settings_environment(settings);
    ServiceOptions options = {.part = PART_HARNESSD,
                              .arguments = (char *[]){"--supervised", NULL},
                              .env = env,
                              .input = json_line(order),
                              .on_line = on_news,
                              .on_end = on_end,
                              .data = &supervisor};
    Service *service =
        main_loop_open(&main_loop, NULL, NULL, error) ? service_start(main_loop.loop, &options, error) : NULL;
    if (!service)
        return false;
    main_loop_run(&main_loop);
    service_free(service);
    g_autofree char *summary = supervisor.summary;
    if (summary) {
        fputs(summary, stdout);
        print_line("The report and the bundle are in %s", json_text(order, "out"));
    }
    return main_loop_result(&main_loop, error);
}

bool command_arena(char **argv, GError **error)
{
    g_auto(Options) options = {0};
    g_autofree char *out = NULL;
    gboolean resumes = false, only_fuzzes = false;
    const GOptionEntry entries[] = {
        OPTION_TEXT("out", 'o', &out, "DIR", "where the report and the bundle go (the run's directory)"),
        OPTION_SWITCH("resume", 0, &resumes, "go on with the latest run of that name"),
        OPTION_SWITCH("resume-fuzz-only", 0, &only_fuzzes, "only fuzz the harnesses that it has kept"),
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(json_object) order = library_options_parse(
        &options, "Writes, vets and fuzzes libFuzzer harnesses for a library.", entries, argv, error);
    if (!order)
        return false;
    if (resumes && only_fuzzes)
        return fail_usage(error, "both --resume and --resume-fuzz-only were given; use one of them");
    json_set_number(order, "deadline", seconds_since_epoch() + json_number(order, "budget.wall_clock_seconds"));
    json_set_flag(order, "fuzz_only", only_fuzzes);
    order_configure_sandbox(order);
    if (!sandbox_check(error) || (out && !bundle_check_place(out, error)) ||
        !enter_run(order, resumes || only_fuzzes, only_fuzzes, error))
        return false;
    g_autofree char *absolute = g_canonicalize_filename(out ? out : json_text(order, "run_directory"), NULL);
    json_set_text(order, "out", absolute);
    return supervise(order, options.settings, error);
}
