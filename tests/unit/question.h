/* A query made from two conditions, with no program behind them. */
#pragma once

#include "engine/solver/query.h"
#include "formula.h"

typedef struct {
    Problem *problem;
    GArray *free;
    Query *query;
} Question;

/* Every byte is free. The path holds in the trace, and the goal fails. */
static inline Question *question_new(Trace *trace, Value path, Value goal)
{
    enum { TAKEN = 1, WANTED = 2 };
    g_assert_true(path.bits && !goal.bits && goal.node);
    Event events[] = {{.kind = EVENT_ASSUMPTION, .condition = path.node},
                      {.kind = EVENT_BRANCH, .condition = expr_not(trace->graph, goal).node, .pass = 1}};
    Site site = {.destinations = {TAKEN, WANTED}};
    g_array_append_vals(g_array_set_size(trace->events, 0), events, G_N_ELEMENTS(events));
    g_array_append_vals(g_array_set_size(trace->sites, 0), &site, 1);
    Question *question = g_new(Question, 1);
    question->problem = problem_new(trace, 1, WANTED, (ByteRestrictions){0});
    question->free = offsets_below((unsigned)g_bytes_get_size(trace->input));
    question->query = query_new(question->problem, question->free, KEEP_ALL);
    return question;
}

static inline void question_free(Question *question)
{
    query_free(question->query);
    g_array_unref(question->free);
    problem_free(question->problem);
    g_free(question);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Question, question_free)
