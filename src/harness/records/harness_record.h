/* A harness of an arena, as the daemon holds it, the database stores it and a job receives it. */
#pragma once

#include "harness/records/record_fields.h"

/* Undefined behaviour ends only a run that looks into it. */
#define HARNESS_UBSAN_HALTS "UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1"
#define HARNESS_UBSAN_GOES_ON "UBSAN_OPTIONS=halt_on_error=0:print_stacktrace=1"
#define HARNESS_UBSAN_IS_BRIEF "UBSAN_OPTIONS=halt_on_error=0"
/* In a generated harness's directory, while it avoids a finding: its source without that, and which inputs pass there.
 */
#define HARNESS_FOR_BUNDLE "for-bundle"
#define HARNESS_INPUTS_CHECKED "checked-inputs.json"
/* A reason in a harness's `left_out`. */
#define LEFT_OUT_FOR_A_FINDING "it has a finding, which would end most runs"

enum harness_state {
    HARNESS_NO_STATE,
    HARNESS_QUEUED,
    HARNESS_ADMITTED,
    HARNESS_REJECTED,
    HARNESS_PRUNED,
    HARNESS_SKIPPED,
    HARNESS_STATES
};
enum harness_origin { BY_GENERATOR, BY_LLM, BY_LIBRARY, HARNESS_ORIGINS };
enum review_verdict { REVIEW_UNCLEAR, REVIEW_ACCEPT, REVIEW_REJECT };

/* What the LLM, as judge, says of a harness or a finding. */
typedef struct {
    json_object *unknown;
    enum review_verdict verdict;
    char *reason;
} Review;

/* The sources of a harness that came with the library. */
typedef struct {
    json_object *unknown;
    char *path;
    json_object *flags;   /* its compiler flags */
    json_object *helpers; /* the paths of further sources to link */
} OwnSource;

/* Why an LLM's draft was rejected, for its next turn. */
typedef struct {
    json_object *unknown;
    char *reason;
    char *details;
    char *hits;
    int64_t turn; /* the turn of the dialogue that gave the draft */
} DraftRejection;

typedef struct {
    json_object *unknown;
    char *name;
    char *configuration; /* the name of its build configuration */
    enum harness_origin origin;
    enum harness_state state;           /* Only harness_set_state() changes it. */
    char *reason;                       /* why it is in that state */
    enum harness_state state_on_resume; /* set while it is rejected only because its jobs failed */
    int64_t failures;                   /* jobs that failed in a row */
    char *source;                       /* the path of its source */
    OwnSource *own;                     /* NULL unless it came with the library */

    char *target; /* the name of the function to fuzz */
    char *target_id;
    char *named; /* the entry of `functions` in the arena file that asked for it */
    char *strategy;
    char *why;                /* why the strategy chose the target */
    bool is_plain;            /* it is generated, and does one main job; see harness/plain */
    json_object *steps;       /* of a plain one, from plan_save_choices() */
    json_object *opening;     /* the ids of the functions that every input calls */
    json_object *table;       /* the ids of the functions that a script may call */
    json_object *learnt;      /* the inferred rules that hold for this harness alone */
    json_object *left_out;    /* {id: {function, calls, reason, beside}}: calls that were dropped after a crash */
    json_object *unavoidable; /* the signatures of the findings that no change of rules keeps it from */
    json_object *undefined;   /* the places of the undefined behaviour that its corpus is known to meet */
    json_object *unreached;   /* the ids of the table's functions that no input calls with live objects */

    char *hits;    /* the set of branches that its corpus covers; NULL before it was measured */
    char *entered; /* the set of call graph nodes that its corpus enters */
    int64_t inputs;
    int64_t crashes;
    int64_t unexplained; /* crashes that no single input reproduces */
    double fuzz_seconds;
    int64_t slices;              /* time slices of fuzzing */
    int64_t slices_without_gain; /* in a row */
    double virtual_time;         /* the least is fuzzed next */
    int64_t breaks;              /* runs of the stall breaker */
    int64_t breaks_without_gain; /* in a row */
    double break_after;          /* the stall breaker waits until fuzz_seconds has reached this */
    int64_t solutions;

    char *obstacle;            /* why the target went to the LLM */
    int64_t turns;             /* of the dialogue with the LLM */
    bool has_draft;            /* a draft awaits validation */
    bool was_admitted;         /* some draft was admitted */
    char *details;             /* the compiler's or sanitizer's output on a rejected draft */
    DraftRejection *rejection; /* of the last draft */
    Review *review;
    double cost_usd;
} Harness;

extern const RecordType review_type, draft_rejection_type, harness_type;
extern const char *const harness_state_names[HARNESS_STATES];
/* As the member `tier` of a stored record has them. */
extern const char *const harness_origin_names[HARNESS_ORIGINS];

/* A harness is queued unless the JSON (or NULL) gives its state. */
Harness *harness_from_json(json_object *json);
json_object *harness_to_json(const Harness *harness);
void harness_free(Harness *harness);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Harness, harness_free)

/* Sets the state and its reason (or NULL). A move that is not allowed is logged, changes nothing, and returns false. */
bool harness_set_state(Harness *harness, enum harness_state state, const char *reason);
/* Takes over what a job says of the harness, and keeps the members that were set while the job ran. */
void harness_update(Harness *harness, json_object *result);
/* Makes it one of the library's own, from an entry of a build's `own_harnesses`. */
void harness_set_own(Harness *harness, json_object *own);
/* Replaces a review with the `verdict` and `reason` of a job's answer. */
void review_replace(Review **review, const json_object *answer);

bool harness_is(const Harness *harness, enum harness_state state);
bool harness_is_own(const Harness *harness);
bool harness_is_by_llm(const Harness *harness);
/* Whether it is generated, and its input chooses the calls. */
bool harness_is_explorer(const Harness *harness);
/* For log_fields(). */
json_object *harness_log_fields(const Harness *harness);
/* The directory that holds the harness's source, program and corpus. */
char *harness_directory(const Harness *harness, const char *run_directory);
/* The source for a bundle, which finds again what the running harness avoids. */
char *harness_source_for_bundle(const Harness *harness, const char *run_directory);
/* {the name of an input: whether it passes with that source}, or NULL. */
json_object *harness_inputs_checked(const Harness *harness, const char *run_directory);
/* Logs that validation has admitted the harness with that many branches. */
void harness_log_admission(const Harness *harness, size_t branches);
