/*
 * Goes once through a trace, and gives each branch that is worth it a few cheap candidates (generational search, as in
 * SAGE and QSYM). A branch that many traces have shown is tried ever more rarely.
 */
#pragma once

#include "engine/blockers/survey.h"
#include "engine/search/loop/branch_negation.h"
#include "engine/search/quick/keyword_search.h"
#include "engine/search/tactics/word_trials.h"

/* What steers the pass towards some place. Without its functions, nothing does. */
typedef struct {
    /* Sees each input that has a new edge. Returns by how much it is to be preferred in the queue. */
    double (*weigh)(GBytes *input, const char *path, void *data);
    /* Whether a side is to be tried, though it has failed before. */
    bool (*favours)(const Side *side, void *data);
    void *data;
} SweepGuide;

typedef struct {
    Engine *engine;
    const Survey *survey;
    CandidateFunc func; /* true ends the work on the present branch */
    ProbeFunc probe;
    void *data;
    KeywordSearch *keywords;
    double keyword_debt;      /* the seconds that searches for keywords have taken beyond the worth of their gains */
    GHashTable *showings;     /* the key of a side -> how many traces have shown it */
    GHashTable *vain_seconds; /* Place -> the time that its branch has taken since it last gained */
    double tracing_seconds;
    GHashTable *word_showings;
    double word_seconds; /* that trials of words have taken in vain */
    GRand *random;
    SweepGuide guide;
    uint64_t branches;  /* that were tried */
    GHashTable *tokens; /* of GBytes: the keywords and magic numbers that were wanted, until someone takes them */

    /* These belong to the present trace. */
    Trace *trace;
    PathIndex *path;
    Layout layout;
    WordCursor words;
    bool tries_words;  /* they come before the branches */
    GHashTable *shown; /* keys */
    unsigned index;    /* of the event */
    Place destination;
} Sweep;

Sweep *sweep_new(Engine *engine, const Survey *survey, CandidateFunc func, ProbeFunc probe, void *data);
void sweep_free(Sweep *sweep);

/* Takes the trace, which the survey has seen. */
void sweep_begin(Sweep *sweep, Trace *trace);
/* Tries one side of the present trace, worth it or not. */
void sweep_try(Sweep *sweep, unsigned index, Place destination);
/* Frees the present trace, if there is one. */
void sweep_end(Sweep *sweep);
/* Works until the deadline, or until the trace is finished and `trace` is NULL again. */
void sweep_continue(Sweep *sweep, double deadline);
