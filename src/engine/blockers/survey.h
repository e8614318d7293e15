/* What a corpus covers, and the sides of input-dependent branches that it leaves untaken. */
#pragma once

#include "common/records/blocker.h"
#include "engine/blockers/branch_side.h"
#include "engine/expr/literal.h"

/* A side that some trace could have taken and did not. */
typedef struct {
    Side side;
    bool in_runtime;
    bool last_check; /* some run ended on it */
    unsigned bits;   /* that its equations fix */
    enum difficulty difficulty;
    Tags tags;
    unsigned breadth; /* of the bytes that its witness gives it, capped */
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
    GHashTable *inputs;   /* SHA-256 of those traced */
    unsigned generation;
} Survey;

Survey *survey_new(Modules *modules);
void survey_free(Survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Survey, survey_free)

/* One untaken side in one trace. */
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
/* For any caller and pass. */
bool survey_has_edge(const Survey *survey, Place place, Place destination);
/* A branch of the user's code that only this trace has taken. */
bool survey_find_new_edge(const Survey *survey, const Trace *trace, Side *edge);
/* Whether the trace has the input decide a branch, with an untaken side, that no input has decided before. */
bool survey_finds_new_choice(const Survey *survey, const Trace *trace);

/* Creates it if need be. */
SurveyedBlocker *survey_blocker(Survey *survey, const Side *side);
/* How many bytes the sighting's condition spans, capped: more leave a solver more room. */
unsigned hit_breadth(const BlockerHit *hit);
/* Takes the blocker's description from this sighting. */
void blocker_describe_hit(const BlockerHit *hit, const char *witness);
