#include "programs/aafl/solve_rounds.h"

#include <math.h>

#include "common/base/duration.h"
#include "common/base/log.h"
#include "common/records/blocker.h"

#define LEAST_SECONDS 1.0

typedef struct {
    json_object *request;
    const Settings *settings; /* NULL once the LLM is not to be asked any more */
    JobResultFunc on_result;
    void *data;
    double deadline;
    json_object *failures; /* of the last exploration, the most wanted first */
    json_object *asked;    /* how often, by branch: one branch can be many blockers */
    json_object *spend;
    bool interrupted;
} Solving;

static double seconds_left(const Solving *solving)
{
    return solving->deadline - seconds_now();
}

static bool may_go_on(const Solving *solving)
{
    return !solving->interrupted && seconds_left(solving) >= LEAST_SECONDS;
}

static void take_result(const char *kind, json_object *value, void *data)
{
    Solving *solving = data;
    if (g_str_equal(kind, "solution"))
        json_object_array_add(json_member(solving->request, "inputs"), json_object_get(json_member(value, "path")));
    else if (g_str_equal(kind, "failure"))
        json_object_array_add(solving->failures, json_object_get(value));
    solving->on_result(kind, value, solving->data);
}

static json_object *request_for(const Solving *solving, const char *job, double seconds)
{
    json_object *request = NULL;
    json_object_deep_copy(solving->request, &request, NULL);
    json_set_text(request, "job", job);
    json_set_number(request, "seconds", isinf(seconds) ? 0 : seconds);
    return request;
}

/* *cut_short says that the job had more to try. */
static bool explore(Solving *solving, double seconds, bool *cut_short, GError **error)
{
    g_autoptr(json_object) request = request_for(solving, "explore", seconds), done = NULL;
    double started = seconds_now();
    json_object_array_del_idx(solving->failures, 0, json_count(solving->failures));
    if (!job_run(request, take_result, solving, &done, error))
        return false;
    solving->interrupted = !done;
    *cut_short = seconds_now() - started >= seconds;
    return true;
}

static bool is_worth_asking(Solving *solving, const Blocker *blocker)
{
    g_autofree char *branch = g_strdup_printf("%s+%" G_GINT64_MODIFIER "x", blocker->module_hash, blocker->address);
    int64_t times = json_integer(solving->asked, branch);
    if (!blocker->input || (blocker->severity == SEVERITY_LOW && !json_text(solving->request, "address")) ||
        times >= (int64_t)settings_number(solving->settings, SETTING_LLM_MAX_CONSULTATIONS))
        return false;
    json_set_integer(solving->asked, branch, times + 1);
    return true;
}

/* Whether the LLM solved it. */
static bool consult(Solving *solving, json_object *failure, const Blocker *blocker)
{
    g_autofree char *location = blocker_location(blocker);
    log_info("asking the model about %s", location);
    g_autoptr(json_object) request = request_for(solving, "consult", seconds_left(solving)), done = NULL;
    json_share(request, failure, "blocker", NULL);
    json_set_texts(request, "inputs", (char *[]){blocker->input, NULL});
    json_set_text(request, "tried", json_text(failure, "reason"));
    json_set_number(request, "spent_usd", json_number(solving->spend, "cost_usd"));
    g_autoptr(GError) error = NULL;
    solving->interrupted = job_run_adviser(request, solving->settings, take_result, solving, &done, &error) && !done;

    const json_object *llm_usage = json_member(done, "model");
    json_set_integer(solving->spend, "calls", json_integer(solving->spend, "calls") + json_integer(llm_usage, "calls"));
    json_set_number(solving->spend, "cost_usd",
                    json_number(solving->spend, "cost_usd") + json_number(llm_usage, "cost_usd"));
    /* After an error, what was spent is not known. */
    const char *trouble = error ? error->message : json_text(llm_usage, "outage");
    if (trouble && may_go_on(solving)) {
        log_warning("the model is not asked again (%s); the free methods go on", trouble);
        solving->settings = NULL;
    }
    if (json_text(done, "reason") && json_integer(llm_usage, "heard")) {
        g_autofree char *reason = g_strconcat(json_text(failure, "reason"), "; ", json_text(done, "reason"), NULL);
        json_set_text(failure, "reason", reason);
        solving->on_result("failure", failure, solving->data);
    }
    return json_flag(done, "reached");
}

static bool consult_on_failures(Solving *solving)
{
    bool gained = false;
    json_each (failure, solving->failures) {
        g_autoptr(Blocker) blocker = blocker_from_json(json_member(failure, "blocker"));
        if (blocker && solving->settings && may_go_on(solving) && is_worth_asking(solving, blocker))
            gained |= consult(solving, failure, blocker);
    }
    return gained;
}

bool solving_run(json_object *request, const Settings *settings, JobResultFunc on_result, void *data, bool *interrupted,
                 json_object *spend, GError **error)
{
    double seconds = json_number(request, "seconds") > 0 ? json_number(request, "seconds") : INFINITY;
    g_autoptr(json_object) failures = json_object_new_array(), asked = json_object_new_object();
    Solving solving = {request, settings, on_result, data, seconds_now() + seconds, failures, asked, .spend = spend};
    /* Concolic execution would spend all the time on what it cannot solve, so half is left for the LLM. */
    for (bool again = true, sharing = settings != NULL; again;) {
        bool cut_short = false;
        if (!explore(&solving, sharing ? seconds / 2 : seconds, &cut_short, error))
            return false;
        bool gained = sharing && consult_on_failures(&solving);
        again = may_go_on(&solving) && (gained || (sharing && cut_short));
        sharing = gained && solving.settings;
        seconds = seconds_left(&solving);
    }
    *interrupted = solving.interrupted;
    return true;
}
