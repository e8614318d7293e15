/* A problem with its free bytes chosen: the formula that a solving method gets. */
#pragma once

#include "engine/expr/expr_slice.h"
#include "engine/solver/budget.h"
#include "engine/solver/problem.h"

/*
 * How much of the path constraint a query keeps. Keeping none is optimistic solving (QSYM). A check that was dropped
 * and then fails is repaired when the candidate runs.
 */
enum keeping { KEEP_ALL, KEEP_BUT_LONG_CHECKSUMS, KEEP_BUT_CHECKSUMS, KEEP_NONE };

/* Two steps that must have the same value. */
typedef struct {
    StepId left, right;
} Check;

typedef struct {
    Slice *slice;
    uint64_t *values; /* the slice's; the first `count` are the free bytes */
    unsigned count;
    Domain *domains;
    GArray *checks; /* of Check: the goal's, then the path's */
    unsigned goal_count;
    bool hopeless; /* part of the goal fails and does not depend on the free bytes */
    GRand *random;
    int64_t work; /* steps that may still be evaluated */
    Budget budget;
} Query;

enum verdict { VERDICT_UNKNOWN, VERDICT_FOUND, VERDICT_IMPOSSIBLE };

/* Borrows the offsets. */
Query *query_new(Problem *problem, const GArray *free_offsets, enum keeping keeping);
void query_free(Query *query);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Query, query_free)

static inline const Check *query_check(const Query *query, unsigned index)
{
    return &g_array_index(query->checks, Check, index);
}

static inline bool check_is_equation(const Query *query, const Check *check)
{
    return slice_step(query->slice, check->left)->width > 1;
}

static inline bool query_has_work(const Query *query)
{
    return query->work > 0;
}

/* Computes these steps for the present bytes, and counts the work. */
void query_evaluate(Query *query, const GArray *steps);
/* Evaluates everything: whether the present bytes are an answer. */
bool query_holds(Query *query);
/* The steps that the given checks need. */
GArray *query_steps_for(const Query *query, const GArray *checks);

void query_reset(Query *query);
void query_randomise(Query *query);
/* The input with the answer in it, after giving back every change that the answer does not need. */
GBytes *query_answer(Query *query, GBytes *input);
