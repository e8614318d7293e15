/* Questions to an LLM about uncovered code, which go from the campaign to a solver and back. */
#pragma once

#include "common/base/json_helpers.h"
#include "db/store.h"

/* These are the campaign's. */
typedef struct {
    int waiting, answered;
    bool is_gaining; /* one of the latest has gained edges */
} QuestionCounts;

/* It also gives up the questions that solvers have claimed too often without an answer. */
bool store_questions_count(Store *store, int64_t campaign, QuestionCounts *counts, GError **error);
/* Each has `kind`, `subject`, `functions` and `material`. */
bool store_questions_add(Store *store, int64_t campaign, json_object *questions, GError **error);
/* The members of a turn of the `uncovered` job: `answered` with the oldest answer, or else `earlier` and `blind_spots`.
 */
json_object *store_questions_for_turn(Store *store, int64_t campaign, GError **error);
/* The verdict has `id`, `edges` and `outcome`. */
bool store_question_judge(Store *store, json_object *verdict, GError **error);

/* These are a solver's. */
/* Leases all that wait in the campaign, if it asked for an LLM at `recipient`. *claim is NULL if there are none, and
 * else has `lease`, `account` and `questions`. */
bool store_questions_claim(Store *store, int64_t campaign, const char *recipient, json_object **claim, GError **error);
/* With 0 seconds, those without an answer are given back. */
bool store_questions_renew(Store *store, int64_t campaign, int64_t lease, double seconds, GError **error);
/* The answer has its question's `id`. */
bool store_question_answer(Store *store, int64_t lease, json_object *answer, GError **error);
/* Hands the campaign the `inputs` that missed the branch which they were written for. */
bool store_questions_add_missed(Store *store, int64_t campaign, const char *subject, json_object *inputs,
                                GError **error);

/* A member for each kind of question that was asked: its row of aafl.model_yield, with `idle_seconds`. */
json_object *store_question_yields(Store *store, int64_t campaign, GError **error);
