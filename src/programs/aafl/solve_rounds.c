#include "programs/aafl/solve_rounds.h"

#include <math.h>

#include "common/base/duration.h"
#include "common/base/log.h"
#include "common/records/blocker.h"
#include "llm/uncovered/solve_questions.h"

#define LEAST_SECONDS 1.0

typedef struct {
    json_object *request;
    JobResultFunc on_result;
    void *data;
    double deadline;
    json_object *failures; /* of the last exploration, the most wanted first */
    json_object *asked;    /* how often, by branch: one branch can be many blockers */
    json_object *missed;   /* the inputs of this consultation that did not take its branch */
    SolveQuestions llm;
} Solving;

static double seconds_left(const Solving *solving)
{
    return solving->deadline - seconds_now();
}

static bool may_go_on(const Solving *solving)
{
    return !solving->llm.interrupted && seconds_left(solving) >= LEAST_SECONDS;
}

static void take_result(const char *kind, json_object *value, void *data)
{
    Solving *solving = data;
    if (g_str_equal(kind, "solution"))
        json_object_array_add(json_member(solving->request, "inputs"), json_object_get(json_member(value, "path")));
    else if (g_str_equal(kind, "failure"))
        json_object_array_add(solving->failures, json_object_get(value));
    else if (g_str_equal(kind, "blind_spots"))
        json_object_object_add(solving->llm.state, kind, json_object_get(value));
    else if (g_str_equal(kind, "missed"))
        json_object_array_add(solving->missed, json_object_get(value));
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
    solving->llm.interrupted = !done;
    *cut_short = seconds_now() - started >= seconds;
    return true;
}

static bool is_worth_asking(Solving *solving, const Blocker *blocker)
{
    g_autofree char *branch = g_strdup_printf("%s+%" G_GINT64_MODIFIER "x", blocker->module_hash, blocker->address);
    int64_t times = json_integer(solving->asked, branch);
    if (!blocker->input || (blocker->severity == SEVERITY_LOW && !json_text(solving->request, "address")) ||
        times >= (int64_t)settings_number(solving->llm.settings, SETTING_LLM_MAX_CONSULTATIONS))
        return false;
    json_set_integer(solving->asked, branch, times + 1);
    return true;
}

/* Whether the LLM solved it. The branch counts as one edge, since nothing here has measured what lies behind it. */
static bool consult(Solving *solving, json_object *failure, const Blocker *blocker)
{
    g_autofree char *location = blocker_location(blocker);
    log_info("asking the model about %s", location);
    g_autoptr(json_object) request = request_for(solving, "consult", seconds_left(solving));
    g_autoptr(json_object) missed = solving->missed = json_object_new_array();
    json_share(request, failure, "blocker", NULL);
    json_set_texts(request, "inputs", (char *[]){blocker->input, NULL});
    g_autoptr(json_object) done = solve_questions_advise(&solving->llm, request, take_result, solving);
    const json_object *usage = json_member(done, "model");
    solve_questions_count(&solving->llm, QUESTION_BRANCH, usage);
    if (json_text(done, "reason") && json_integer(usage, "heard")) {
        g_autofree char *reason = g_strconcat(json_text(failure, "reason"), "; ", json_text(done, "reason"), NULL);
        json_set_text(failure, "reason", reason);
        solving->on_result("failure", failure, solving->data);
    }
    if (json_count(missed) > 0 && !json_text(solving->request, "address")) {
        json_object *answered = json_append_map(json_list(solving->llm.state, "answered"));
        json_set_text(answered, "kind", question_kind_names[QUESTION_BRANCH]);
        json_set_text(answered, "subject", location);
        json_object_object_add(json_map(answered, "answer"), "inputs", json_object_get(missed));
    }
    if (!json_flag(done, "reached"))
        return false;
    solving->llm.yields.of[QUESTION_BRANCH].edges++;
    solving->llm.yields.of[QUESTION_BRANCH].fruitless = 0;
    return true;
}

static bool ask_about_uncovered(Solving *solving)
{
    return may_go_on(solving) && !json_text(solving->request, "address") && solve_questions_ask(&solving->llm);
}

/* Returns at the first gain, which may change which blockers are left. Whole functions go first, and last again. */
static bool ask_llm(Solving *solving)
{
    if (ask_about_uncovered(solving))
        return true;
    bool gained = false;
    json_each (failure, solving->failures) {
        g_autoptr(Blocker) blocker = blocker_from_json(json_member(failure, "blocker"));
        if (blocker && solve_questions_allow(&solving->llm, QUESTION_BRANCH) && may_go_on(solving) &&
            is_worth_asking(solving, blocker))
            gained |= consult(solving, failure, blocker);
    }
    gained |= solve_questions_judge(&solving->llm);
    for (int64_t calls = -1; !gained && calls < solving->llm.calls;) {
        calls = solving->llm.calls;
        gained = ask_about_uncovered(solving);
    }
    return gained;
}

static void note_spend(const SolveQuestions *llm, json_object *spend)
{
    json_set_integer(spend, "calls", llm->calls);
    json_set_number(spend, "cost_usd", llm->cost_usd);
    json_object_object_del(spend, "kinds");
    for (int kind = 0; kind < QUESTION_KINDS; kind++) {
        g_autofree char *line = yield_describe(&llm->yields, kind);
        if (llm->yields.of[kind].calls > 0)
            json_append_text(json_list(spend, "kinds"), line);
    }
}

bool solving_run(json_object *request, const Settings *settings, JobResultFunc on_result, void *data, bool *interrupted,
                 json_object *spend, GError **error)
{
    double seconds = json_number(request, "seconds") > 0 ? json_number(request, "seconds") : INFINITY;
    double deadline = seconds_now() + seconds;
    g_autoptr(json_object) failures = json_object_new_array(), asked = json_object_new_object();
    g_autoptr(json_object) state = json_object_new_object();
    Solving solving = {request,
                       on_result,
                       data,
                       deadline,
                       failures,
                       asked,
                       .llm = {request, settings, on_result, data, deadline, .state = state}};
    /* Concolic execution would spend all the time on what it cannot solve, so half is left for the LLM. */
    for (bool again = true, sharing = settings != NULL; again;) {
        bool cut_short = false;
        if (!explore(&solving, sharing ? seconds / 2 : seconds, &cut_short, error))
            return false;
        bool gained = sharing && ask_llm(&solving);
        note_spend(&solving.llm, spend);
        again = may_go_on(&solving) && (gained || (sharing && cut_short));
        sharing = gained && !solving.llm.is_off;
        seconds = seconds_left(&solving);
    }
    *interrupted = solving.llm.interrupted;
    return true;
}
