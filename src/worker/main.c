/* aafl-worker: does one job of tracing and solving, as docs/worker.md describes. */
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/log.h"
#include "worker/work.h"

static json_object *run(json_object *request, GError **error)
{
    const char *kind = json_text(request, "job");
    if (!kind || !g_strv_contains((const char *[]){"survey", "solve", "explore", NULL}, kind)) {
        fail_usage(error, "standard input holds no job; this program is for aafl's own use");
        return NULL;
    }
    g_autoptr(Work) work = work_new(request, error);
    if (!work || !log_setup(json_flag(request, "debug") ? LEVEL_DEBUG : LEVEL_WARNING, NULL, error))
        return NULL;
    return strcmp(kind, "survey") == 0 ? run_survey(work, error) : run_solving(work, error);
}

int main(void)
{
    g_set_prgname("aafl-worker");
    g_autoptr(json_object) request = json_object_from_fd(STDIN_FILENO);
    g_autoptr(GError) error = NULL;
    json_object *done = run(request, &error);
    if (done) {
        work_report("done", done);
        return 0;
    }
    json_object *failure = json_object_new_object();
    json_set_text(failure, "message", error->message);
    json_set_flag(failure, "usage", error_exit_status(error) == 2);
    work_report("error", failure);
    return error_exit_status(error);
}
