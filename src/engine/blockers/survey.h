/* What a corpus covers, and the sides of input-dependent branches that it leaves untaken. */
#pragma once

#include "common/records/blocker.h"
#include "engine/blockers/branch_side.h"
#include "engine/expr/literal.h"

/* A blocker as a survey knows it: a branch side that some trace could have taken and did not. */
typedef struct {
    Side side;
    bool in_runtime;
    bool last_check; /* some run ended after failing this branch */
    unsigned bits;   /* how many bits its equations fix */
    enum difficulty difficulty;
    Tags tags;
    unsigned breadth; /* how many bytes its condition spans in the witness, capped */
    char *condition, *bytes;
    char *witness;       /* path of an input that reaches it */
    unsigned generation; /* of the survey that chose the witness */
} SurveyedBlocker;

typedef struct {
    Modules *modules;
    GHashTable *covered;  /* of Place */
    GHashTable *edges;    /* of Side, with only place and destination */
    GHashTable *taken;    /* Side without a bucket -> highest pass << SIDE_BUCKETS | a bit for each bucket */
    GHashTable *entries;  /* of Side: those of side_of_entry() that were taken */
    GHashTable *blockers; /* Side -> SurveyedBlocker, including those taken since */
    GHashTable *inputs;   /* the SHA-256 of each input that was traced */
    unsigned generation;
} Survey;

Survey *survey_new(Modules *modules);
void survey_free(Survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Survey, survey_free)

/* One event of one trace at which a blocker could have been taken. */
typedef struct {
    SurveyedBlocker *blocker;
    const Trace *trace;
    unsigned index;
    bool last_check;
} BlockerHit;

typedef void (*BlockerHitFunc)(const BlockerHit *hit, void *data);

/* Notes what the trace covered, then reports each side that is still untaken once. */
void survey_add(Survey *survey, const Trace *trace, BlockerHitFunc func, void *data);

bool survey_has_taken(const Survey *survey, const Side *side);
/* Whether any input went that way, for any caller and pass. */
bool survey_has_edge(const Survey *survey, Place place, Place destination);
/* A branch of the user's code that only this trace has taken. */
bool survey_find_new_edge(const Survey *survey, const Trace *trace, Side *edge);
/* Whether the trace has the input decide a branch, with an untaken side, that no input has decided before. */
bool survey_finds_new_choice(const Survey *survey, const Trace *trace);

/* Creates the blocker if need be. */
SurveyedBlocker *survey_blocker(Survey *survey, const Side *side);
/* How many bytes the hit's condition spans, capped: more leave a solver more room. */
unsigned hit_breadth(const BlockerHit *hit);
/* Takes the blocker's description from this hit. */
void blocker_describe_hit(const BlockerHit *hit, const char *witness);
