/*
 * The quick pass, whose unit of work is one input. It traces the inputs of a corpus, the most telling first, and sweeps
 * each trace. Candidates run natively and in bulk, and any that reaches new code is kept, whatever branch it was made
 * for. A target without AFL++'s fork server is only traced.
 */
#pragma once

#include "engine/blockers/blocker_rank.h"
#include "engine/search/quick/branch_sweep.h"

/* The method of a candidate that reached new code without taking the branch that it was made for. */
#define QUICK_PASS_BY_PRODUCT METHOD_NEAR_MISS

/* A candidate that reached new code. */
typedef struct {
    GBytes *input, *parent;
    const char *method, *example;
    const SurveyedBlocker *blocker; /* that it takes; NULL for a by-product */
    const Blocker *record;
} QuickGain;

typedef struct {
    /* Reads one of the inputs that were offered; NULL if it cannot. */
    GBytes *(*read)(const char *path);
    /* Traces an input and adds the trace to the survey. `path` may be NULL. Returns NULL to stop the pass. */
    Trace *(*trace)(GBytes *input, const char *path, void *data);
    /* Returns the path that the input was saved under, or NULL to stop the pass. */
    char *(*on_gain)(const QuickGain *gain, void *data);
    void *data;
} QuickPassHost;

typedef struct QuickPass QuickPass;

/* Borrows its arguments. Unless it `sweeps`, it only traces. */
QuickPass *quick_pass_new(Engine *engine, Survey *survey, QuickPassHost host, bool sweeps);
void quick_pass_free(QuickPass *pass);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QuickPass, quick_pass_free)

/* Adds inputs to the corpus. Small ones are read first, so that they stand for the edges which they share with others.
 */
void quick_pass_offer(QuickPass *pass, char *const *paths);
/* Adds a solution that was found in another way. Returns how many new edges it has, if that can be told. */
unsigned quick_pass_adopt(QuickPass *pass, GBytes *input, const char *path);

/* Does one piece of work, which ends soon after the deadline. Returns false if there was none. */
bool quick_pass_step(QuickPass *pass, double deadline);

void quick_pass_set_guide(QuickPass *pass, SweepGuide guide);
/* For a pass that sweeps: traces an input out of turn. The trace is valid until the next call; NULL if the pass stops.
 */
const Trace *quick_pass_focus(QuickPass *pass, GBytes *input, const char *path, const Survey **survey);
/* Makes and runs candidates for one side in that trace. */
void quick_pass_try_focused(QuickPass *pass, unsigned index, Place destination);

/* An array that owns its GBytes: the keywords and magic numbers that branches have wanted since the last call. */
GPtrArray *quick_pass_take_tokens(QuickPass *pass);

typedef struct {
    bool sweeps;      /* the target has a fork server */
    unsigned waiting; /* inputs that have not been traced */
    uint64_t branches, candidates, edges;
} QuickPassState;

QuickPassState quick_pass_state(const QuickPass *pass);
