/* Ranks blockers by the unreached code behind them and by how unlikely a fuzzer is to pass them alone. */
#pragma once

#include "engine/blockers/survey.h"

typedef struct {
    double score;
    enum severity severity;
    bool new_edge;      /* no input goes this way, for any caller or pass */
    bool is_select;     /* it chooses a value, not code */
    unsigned unreached; /* instructions, up to RANK_MAX_UNREACHED */
} Rank;

#define RANK_MAX_UNREACHED 2000

/* It remembers the instructions that it has decoded. */
typedef struct Ranker Ranker;
Ranker *ranker_new(const Survey *survey);
void ranker_free(Ranker *ranker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ranker, ranker_free)

Rank rank_blocker(Ranker *ranker, const SurveyedBlocker *blocker);
/* The record that the rest of aafl sees. */
Blocker *rank_record(const Ranker *ranker, const SurveyedBlocker *blocker, Rank rank);
/* A record with only the members that say where the branch is. */
Blocker *side_record(const Side *side, Place shown, const Modules *modules);
