/* For `aafl solve`: asks an LLM about the code that the inputs leave uncovered, and keeps count of what questions
 * yield. */
#pragma once

#include "common/job/job.h"
#include "llm/client/question_yield.h"

/* Begin with the first five members, and an empty object as `state`. */
typedef struct {
    json_object *request; /* the `explore` job; inputs that gain are added to it */
    const Settings *settings;
    JobResultFunc on_result; /* gets each `gain` */
    void *data;
    double deadline;

    json_object *state; /* `earlier`, `answered` and `blind_spots`, as the `uncovered` job takes them */
    Yields yields;
    double last_call[QUESTION_KINDS];
    int64_t calls;
    double cost_usd;
    bool interrupted;
    bool is_off; /* the LLM is not to be asked any more */
} SolveQuestions;

/* Whether the kind is worth a question now. */
bool solve_questions_allow(SolveQuestions *questions, enum question_kind kind);
/* Runs a job of aafl-adviser within what is left of the time and money. Returns its `done`, or NULL. */
json_object *solve_questions_advise(SolveQuestions *questions, json_object *request, JobResultFunc on_result,
                                    void *data);
/* Counts one question, with the `calls` and `cost_usd` of `usage`. */
void solve_questions_count(SolveQuestions *questions, enum question_kind kind, const json_object *usage);

/* Tries the answers that wait in `state`. Returns whether they gained anything. */
bool solve_questions_judge(SolveQuestions *questions);
/* Asks one batch about uncovered code, and does the same. */
bool solve_questions_ask(SolveQuestions *questions);
