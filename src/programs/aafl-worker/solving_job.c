/* The `solve` and `explore` jobs. */
#include "common/base/duration.h"
#include "engine/search/exploration.h"
#include "programs/aafl-worker/worker_job.h"

typedef struct {
    const Work *work;
    unsigned solved, failed;
    GError *error;
} Results;

static json_object *about(const Blocker *blocker, const char *key, const char *text)
{
    json_object *object = json_object_new_object();
    json_set_text(object, key, text);
    json_object_object_add(object, "blocker", blocker_to_json(blocker));
    return object;
}

static char *on_solution(GBytes *input, const char *method, const char *example, const Blocker *blocker, void *data)
{
    Results *results = data;
    g_autofree char *path = work_save_input(results->work, "solved", input, &results->error);
    if (!path)
        return NULL;
    json_object *solution = about(blocker, "path", path);
    json_set_text(solution, "method", method);
    json_set_text(solution, "example", example);
    job_report("solution", solution);
    results->solved++;
    return g_steal_pointer(&path);
}

static void on_failure(const char *reason, const Blocker *blocker, void *data)
{
    Results *results = data;
    job_report("failure", about(blocker, "reason", reason));
    results->failed++;
}

/* A large corpus leaves half the time for solving; material for splicing gets far less. */
static bool add_inputs(Work *work, Explorer *explorer, double share, GError **error)
{
    double enough = seconds_now() + (work->solver.deadline - seconds_now()) * share;
    for (char **path = work->inputs; *path; path++) {
        if (work->any_read && seconds_now() > enough) {
            if (share >= 0.5)
                work_warn("%u inputs were not traced, to leave time for solving; raise --duration",
                          g_strv_length(path));
            break;
        }
        g_autoptr(GBytes) input = work_read_input(*path);
        if (!input)
            continue;
        Trace *trace = work_trace_input(work, input, *path, error);
        if (!trace)
            return false;
        explorer_add_input(explorer, trace, *path);
    }
    return true;
}

json_object *run_solving(Work *work, GError **error)
{
    const char *key = json_text(json_object_object_get(work->request, "blocker"), "key");
    Results results = {.work = work};
    ExploreListener listener = {on_solution, on_failure, &results};
    g_autoptr(Explorer) explorer = explorer_new(&work->solver, key ? NULL : work->address, &listener);
    if (!add_inputs(work, explorer, key ? 0.05 : 0.5, error))
        return NULL;
    g_autoptr(json_object) done = json_object_new_object();
    const char *proposed = json_text(work->request, "proposal");
    g_autoptr(GBytes) proposal = proposed ? work_read_input(proposed) : NULL;
    explorer_propose(explorer, proposal);
    if (key) {
        g_autofree char *reason = explorer_take_one(explorer, key, json_flag(work->request, "quick"));
        json_set_flag(done, "reached", !reason);
        json_set_text(done, "reason", reason);
        if (reason)
            results.failed++;
    } else if (!explorer_take_all(explorer) && work->address) {
        work_warn("no input reaches an untaken branch at %s; `aafl explain` lists those that they reach",
                  json_text(work->request, "address"));
    }
    if (results.error) {
        g_propagate_error(error, results.error);
        return NULL;
    }
    json_set_integer(done, "solved", results.solved);
    json_set_integer(done, "failed", results.failed);
    json_set_integer(done, "traced", work->solver.traced);
    return g_steal_pointer(&done);
}
