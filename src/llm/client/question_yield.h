/* Decides which kinds of question to spend on, by the edges that each has gained. Nothing here reads a clock. */
#pragma once

#include "common/base/json_helpers.h"

/* The names are stored. */
enum question_kind { QUESTION_BRANCH, QUESTION_FUNCTION, QUESTION_FORMAT, QUESTION_KINDS };
extern const char *const question_kind_names[QUESTION_KINDS];
/* QUESTION_BRANCH for any other name. */
enum question_kind question_kind_named(const char *name);

typedef struct {
    double calls, cost_usd, edges;
    unsigned fruitless;  /* questions since the last gain */
    double idle_seconds; /* since the last call */
} Yield;

typedef struct {
    Yield of[QUESTION_KINDS];
} Yields;

/* From an object with a member for each kind that was asked, as store_question_yields() gives it. */
Yields yields_from_json(const json_object *kinds);

/* How long the next question of that kind must wait; 0 if it may go now. */
double yields_wait(const Yields *yields, enum question_kind kind);
/*
 * The names of the kinds for a batch of up to `count` questions about uncovered code. Those in `excluded`, a bit for
 * each, have nothing to ask.
 */
json_object *yields_plan(Yields yields, unsigned count, unsigned excluded);

/* "function questions: 3 calls, $0.0900, 41 edges (13.7 a call, 456 a dollar)". */
char *yield_describe(const Yields *yields, enum question_kind kind);
