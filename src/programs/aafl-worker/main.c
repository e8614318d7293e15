/* aafl-worker: does one job of tracing and solving, as worker_job.h describes. */
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/log.h"
#include "programs/aafl-worker/staged_files.h"
#include "programs/aafl-worker/worker_job.h"

static const struct {
    const char *name;
    json_object *(*run)(WorkerJob *job, GError **error);
} kinds[] = {
    {"survey", run_survey}, {"solve", run_solving},    {"explore", run_solving},     {"force", run_patch},
    {"repair", run_repair}, {"marker", run_marker},    {"describe", run_describe},   {"census", run_census},
    {"triage", run_triage}, {"quick", run_quick_pass}, {"uncovered", run_uncovered}, {"screen", run_screen},
};

static json_object *run(json_object *request, GError **error)
{
    if (g_strcmp0(json_text(request, "job"), "script") == 0)
        return run_script(request, error);
    if (g_strcmp0(json_text(request, "job"), "generator") == 0)
        return run_generator(request, error);
    size_t kind = 0;
    while (kind < G_N_ELEMENTS(kinds) && g_strcmp0(json_text(request, "job"), kinds[kind].name) != 0)
        kind++;
    if (kind == G_N_ELEMENTS(kinds)) {
        fail_usage(error, "standard input holds no job; this program is for aafl's own use");
        return NULL;
    }
    g_autoptr(WorkerJob) job = staged_files_enter(request, error) ? worker_job_new(request, error) : NULL;
    if (!job || !log_setup(json_flag(request, "debug") ? LEVEL_DEBUG : LEVEL_WARNING, NULL, error))
        return NULL;
    g_autoptr(json_object) done = kinds[kind].run(job, error);
    if (!job->unsaved)
        return g_steal_pointer(&done);
    g_clear_error(error);
    g_propagate_error(error, g_steal_pointer(&job->unsaved));
    return NULL;
}

int main(void)
{
    g_set_prgname("aafl-worker");
    g_autoptr(json_object) request = json_object_from_fd(STDIN_FILENO);
    g_autoptr(GError) error = NULL;
    json_object *done = run(request, &error);
    return job_report_end(done, error);
}
