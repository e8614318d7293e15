#include "llm/uncovered/solve_questions.h"

#include <math.h>

#include "common/base/duration.h"
#include "common/base/log.h"

/* An answer was paid for, so it is tried even if it came at the last moment. */
#define LEAST_JUDGING_SECONDS 5.0

static void update_idleness(SolveQuestions *questions)
{
    for (int kind = 0; kind < QUESTION_KINDS; kind++)
        questions->yields.of[kind].idle_seconds = seconds_now() - questions->last_call[kind];
}

bool solve_questions_allow(SolveQuestions *questions, enum question_kind kind)
{
    update_idleness(questions);
    return !questions->is_off && yields_wait(&questions->yields, kind) == 0;
}

static void set_job(json_object *request, const char *job, double seconds)
{
    json_set_text(request, "job", job);
    json_set_number(request, "seconds", isinf(seconds) ? 0 : MAX(seconds, 0.1));
}

json_object *solve_questions_advise(SolveQuestions *questions, json_object *request, JobResultFunc on_result,
                                    void *data)
{
    json_object *done = NULL;
    g_autoptr(GError) error = NULL;
    json_set_number(request, "spent_usd", questions->cost_usd);
    questions->interrupted = job_run_adviser(request, questions->settings, on_result, data, &done, &error) && !done;
    const json_object *usage = json_member(done, "model");
    questions->calls += json_integer(usage, "calls");
    questions->cost_usd += json_number(usage, "cost_usd");
    /* After an error, what was spent is not known. */
    const char *trouble = error ? error->message : json_text(usage, "outage");
    if (trouble && !questions->interrupted && seconds_now() < questions->deadline)
        log_warning("the model is not asked again (%s); the free methods go on", trouble);
    questions->is_off |= trouble != NULL;
    return done;
}

void solve_questions_count(SolveQuestions *questions, enum question_kind kind, const json_object *usage)
{
    Yield *yield = &questions->yields.of[kind];
    yield->calls += json_number(usage, "calls");
    yield->cost_usd += json_number(usage, "cost_usd");
    yield->fruitless++;
    questions->last_call[kind] = seconds_now();
}

static void take_gain(const char *kind, json_object *gain, void *data)
{
    SolveQuestions *questions = data;
    if (!g_str_equal(kind, "gain"))
        return;
    Yield *yield = &questions->yields.of[question_kind_named(json_text(gain, "kind"))];
    yield->edges += json_number(gain, "edges");
    yield->fruitless = 0;
    json_append_text(json_member(questions->request, "inputs"), json_text(gain, "path"));
    questions->on_result(kind, gain, questions->data);
}

/* `plan` may be NULL. */
static json_object *run_worker(SolveQuestions *questions, json_object *plan, double least_seconds)
{
    g_autoptr(json_object) request = NULL;
    json_object *done = NULL;
    json_object_deep_copy(questions->request, &request, NULL);
    set_job(request, "uncovered", MAX(questions->deadline - seconds_now(), least_seconds));
    json_share(request, questions->state, "earlier", "answered", "blind_spots", NULL);
    json_object_object_add(request, "ask", json_object_get(plan));
    json_set_number(request, "most_tries", settings_number(questions->settings, SETTING_LLM_MAX_CONSULTATIONS));
    json_object_object_del(questions->state, "answered");
    g_autoptr(GError) error = NULL;
    questions->interrupted = job_run(request, take_gain, questions, &done, &error) && !done;
    if (error)
        log_warning("cannot tell the model what is uncovered: %s", error->message);
    return done;
}

bool solve_questions_judge(SolveQuestions *questions)
{
    if (questions->interrupted || !json_member(questions->state, "answered"))
        return false;
    g_autoptr(json_object) done = run_worker(questions, NULL, LEAST_JUDGING_SECONDS);
    bool has_gained = false;
    json_each (verdict, json_member(done, "judged")) {
        has_gained |= json_integer(verdict, "edges") > 0;
        json_object_array_add(json_list(questions->state, "earlier"), json_object_get(verdict));
    }
    return has_gained;
}

typedef struct {
    SolveQuestions *questions;
    json_object *asked;
} Batch;

static void take_answer(const char *kind, json_object *answer, void *data)
{
    const Batch *batch = data;
    json_each (question, g_str_equal(kind, "answer") ? batch->asked : NULL) {
        if (json_integer(question, "id") != json_integer(answer, "id"))
            continue;
        json_object *answered = json_append_map(json_list(batch->questions->state, "answered"));
        json_share(answered, question, "kind", "subject", "functions", NULL);
        json_object_object_add(answered, "answer", json_object_get(answer));
        solve_questions_count(batch->questions, question_kind_named(json_text(question, "kind")), answer);
    }
}

/* Returns the worker's `done`, or NULL. A kind that has nothing to ask makes way for the other. */
static json_object *prepare(SolveQuestions *questions)
{
    unsigned count = (unsigned)settings_number(questions->settings, SETTING_K_VOTE_COUNT);
    update_idleness(questions);
    for (unsigned exhausted = 0;;) {
        g_autoptr(json_object) plan = yields_plan(questions->yields, count, exhausted);
        g_autoptr(json_object) done = json_count(plan) > 0 ? run_worker(questions, plan, 0) : NULL;
        if (json_member(done, "questions") || !json_member(done, "exhausted"))
            return g_steal_pointer(&done);
        json_each (kind, json_member(done, "exhausted"))
            exhausted |= 1u << question_kind_named(json_object_get_string(kind));
    }
}

bool solve_questions_ask(SolveQuestions *questions)
{
    bool is_wanted = !questions->is_off && settings_number(questions->settings, SETTING_LLM_MAX_CONSULTATIONS) > 0;
    g_autoptr(json_object) prepared = is_wanted ? prepare(questions) : NULL;
    Batch batch = {questions, json_member(prepared, "questions")};
    if (!batch.asked)
        return false;
    json_each (question, batch.asked) {
        json_set_integer(question, "id", (int64_t)question_index);
        log_info("asking the model about %s", json_text(question, "subject"));
    }
    set_job(prepared, "propose", questions->deadline - seconds_now());
    json_share(prepared, questions->request, "debug", NULL);
    json_object_put(solve_questions_advise(questions, prepared, take_answer, &batch));
    return solve_questions_judge(questions);
}
