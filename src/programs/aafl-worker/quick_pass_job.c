/*
 * The `quick` job: the quick pass of a campaign. It lives as long as the campaign, and works in turns.
 *
 * It has `resident` set, and no time limit. A byte on descriptor 3 starts a turn, whose `seconds` and new `inputs` are
 * in `SCRATCH/turn.json`. It prints `{"solution": {"content", "method", "example", "blocker"}}`, with the input in
 * base64 and no blocker for a near miss. `{"turn": {"has_work", "waiting", "branches", "candidates"}}` ends the turn,
 * with `tokens` in base64 if branches wanted any, and now and then with `methods` and `tactics`, the counts since the
 * last. It ends at once, with `done`, if the target has no fork server.
 */
#include <fcntl.h>
#include <malloc.h>

#include "common/base/duration.h"
#include "common/base/lists.h"
#include "engine/search/approach.h"
#include "programs/aafl-worker/worker_job.h"

#define COUNTER_SECONDS 2.0 /* of work, between two reports of the counters */

typedef struct {
    WorkerJob *job;
    Survey *survey;
    GError *error;
} Resident;

/* afl-fuzz renames and replaces the files of its queue, so one that is gone is no news. */
static GBytes *read_queue_entry(const char *path)
{
    return g_file_test(path, G_FILE_TEST_EXISTS) ? job_read_input(path) : NULL;
}

static void ignore_hit(const BlockerHit *hit G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
}

static Trace *trace_input(GBytes *input, const char *path, void *data)
{
    Resident *resident = data;
    Trace *trace = job_trace_input(resident->job, input, path && *path ? path : NULL, &resident->error);
    if (trace)
        survey_add(resident->survey, trace, ignore_hit, NULL);
    return trace;
}

/* The input goes to the database, and has no path here. */
static char *on_gain(const QuickGain *gain, void *data G_GNUC_UNUSED)
{
    json_object *solution = json_object_new_object();
    json_object_object_add(solution, "content", json_from_bytes(gain->input));
    json_set_text(solution, "method", gain->method);
    json_set_text(solution, "example", gain->example);
    if (gain->blocker)
        json_object_object_add(solution, "blocker", blocker_to_json(gain->record));
    job_report("solution", solution);
    return g_strdup("");
}

static json_object *state_to_json(QuickPass *pass, bool has_work)
{
    QuickPassState state = quick_pass_state(pass);
    json_object *result = json_object_new_object();
    json_set_flag(result, "has_work", has_work);
    json_set_integer(result, "waiting", state.waiting);
    json_set_integer(result, "branches", (int64_t)state.branches);
    json_set_integer(result, "candidates", (int64_t)state.candidates);
    g_autoptr(GPtrArray) tokens = quick_pass_take_tokens(pass);
    each_of (GBytes, token, tokens)
        json_object_array_add(json_list(result, "tokens"), json_from_bytes(token));
    return result;
}

json_object *run_quick_pass(WorkerJob *job, GError **error)
{
    fcntl(JOB_TURN_DESCRIPTOR, F_SETFD, FD_CLOEXEC);
    g_autoptr(Survey) survey = survey_new(job->engine.launcher->modules);
    Resident resident = {job, survey, NULL};
    g_autoptr(QuickPass) pass =
        quick_pass_new(&job->engine, survey, (QuickPassHost){read_queue_entry, trace_input, on_gain, &resident}, true);
    g_autoptr(Approach) approach = job->aim ? approach_new(job->aim, pass) : NULL;
    double unreported = 0;
    while (quick_pass_state(pass).sweeps && !resident.error && !job->unsaved) {
        g_autoptr(json_object) turn = job_await_turn(job->request);
        if (!turn)
            break;
        double started = seconds_now(), deadline = started + json_number(turn, "seconds");
        g_auto(GStrv) inputs = json_texts(turn, "inputs");
        quick_pass_offer(pass, inputs);
        bool has_work = true;
        while (has_work && seconds_now() < deadline)
            has_work = approach ? approach_step(approach, deadline) : quick_pass_step(pass, deadline);
        json_object *result = state_to_json(pass, has_work);
        unreported += seconds_now() - started;
        if (unreported > COUNTER_SECONDS || !has_work) {
            job_add_counters(job, result);
            job_report_aim(job);
            malloc_trim(0); /* one heavy trace must not stay with the campaign */
            unreported = 0;
        }
        job_report("turn", result);
    }
    if (!resident.error)
        return json_object_new_object();
    g_propagate_error(error, resident.error);
    return NULL;
}
