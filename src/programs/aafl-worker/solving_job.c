/*
 * The `solve` and `explore` jobs: concolic execution for one blocker, or for all.
 *
 * It takes:
 * - `blocker`: `solve` only. `inputs[0]` reaches it; further inputs are material for splicing
 * - `proposal`: `solve` only: the path of an input to try, and repair, in place of solving; `reason` then says where it
 *   went
 * - `quick`: `solve` only: make just the cheapest try
 * - `templates`, `template_threshold`, `most_templates`: optional: templates, of which each blocker gets those that
 *   match it
 *
 * Each verified input is announced at once as `{"solution": {"path", "method", "example", "blocker": BLOCKER}}`, with
 * `by_product` set for a near miss. After its own blocker, `solve` follows the chain of checks behind it, so later
 * solutions name other blockers. A blocker that was given up is `{"failure": {"reason", "blocker": BLOCKER}}`.
 * `explore` ends with `{"blind_spots": [...]}`. `done` has `solved` (count of blockers), `failed`, `traced`, `methods`
 * and `tactics`; for `solve` it also has `reached` (whether its own blocker was taken) and `reason`.
 */
#include "common/base/duration.h"
#include "common/base/log.h"
#include "engine/describe/blind_spots.h"
#include "engine/search/exploration.h"
#include "engine/search/quick/quick_pass.h"
#include "programs/aafl-worker/worker_job.h"

#define SPLICING_INPUTS_SHARE 0.05

typedef struct {
    WorkerJob *job;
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
    g_autofree char *path = job_save_input(results->job, "solved", input, &results->error);
    if (!path)
        return NULL;
    json_object *solution = about(blocker, "path", path);
    json_set_text(solution, "method", method);
    json_set_text(solution, "example", example);
    if (strcmp(method, QUICK_PASS_BY_PRODUCT) == 0)
        json_set_flag(solution, "by_product", true);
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

static Trace *trace_input(GBytes *input, const char *path, void *data)
{
    Results *results = data;
    return job_trace_input(results->job, input, path, &results->error);
}

/* The first input reaches the blocker. The others are material for splicing, and get little time. */
static bool add_inputs(WorkerJob *job, Exploration *exploration, GError **error)
{
    double enough = seconds_now() + (job->engine.deadline - seconds_now()) * SPLICING_INPUTS_SHARE;
    for (char **path = job->inputs; *path && !(job->any_read && seconds_now() > enough); path++) {
        g_autoptr(GBytes) input = job_read_input(*path);
        if (!input)
            continue;
        Trace *trace = job_trace_input(job, input, *path, error);
        if (!trace)
            return false;
        exploration_add_input(exploration, trace, *path);
    }
    return true;
}

json_object *run_solving(WorkerJob *job, GError **error)
{
    const char *key = json_text(json_object_object_get(job->request, "blocker"), "key");
    Results results = {.job = job};
    z3_start_helper();
    ExplorationListener listener = {on_solution, job_read_input, trace_input, on_failure, &results};
    g_autoptr(Exploration) exploration = exploration_new(&job->engine, job->aim, &listener);
    if (key && !add_inputs(job, exploration, error))
        return NULL;
    g_autoptr(json_object) done = json_object_new_object();
    const char *proposed = json_text(job->request, "proposal");
    g_autoptr(GBytes) proposal = proposed ? job_read_input(proposed) : NULL;
    exploration_propose(exploration, proposal);
    if (key) {
        g_autofree char *reason = exploration_take_one(exploration, key, json_flag(job->request, "quick"));
        json_set_flag(done, "reached", !reason);
        json_set_text(done, "reason", reason);
        if (reason)
            results.failed++;
    } else if (!exploration_take_all(exploration, job->inputs) && job->aim && aim_is_reached(job->aim) &&
               results.solved == 0) {
        job_warn("no input reaches an untaken branch at %s; `aafl explain` lists those that they reach",
                 json_text(job->request, "address"));
    }
    job_report_aim(job);
    if (job->aim && !results.error)
        aim_check_found(job->aim, &results.error);
    if (results.error) {
        g_propagate_error(error, results.error);
        return NULL;
    }
    if (!key)
        job_report("blind_spots", blind_spots_to_json(job->engine.blind_spots, NULL, exploration_survey(exploration)));
    json_set_integer(done, "solved", results.solved);
    json_set_integer(done, "failed", results.failed);
    json_set_integer(done, "traced", job->engine.traced);
    job_add_counters(job, done);
    log_debug("%s", json_line(done));
    return g_steal_pointer(&done);
}
