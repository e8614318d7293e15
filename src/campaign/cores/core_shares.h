/* Divides a campaign's cores by the edges that each kind of work has lately gained. Nothing here reads a clock. */
#pragma once

#include <stdbool.h>

#define SHARES_SLICE_SECONDS 0.25
/* The share of the cores for all work that has not outdone the fuzzers. It leaves room for the daemons in a tenth. */
#define SHARES_UNPROVEN 0.07
/* The same share during a stall, when the fuzzers have less to lose. */
#define SHARES_UNPROVEN_IN_STALL 0.25
/* For each core, the seconds by which urgent work may overdraw that share. */
#define SHARES_ADVANCE_SECONDS 2.0

/* Who is credited with new edges. Nothing is ever credited to reporting. */
enum source {
    SOURCE_FUZZING,
    SOURCE_BEHIND_GUARDS,
    SOURCE_QUICK_PASS,
    SOURCE_SOLVING,
    SOURCE_LLM,
    SOURCE_REPORTING,
    SOURCES
};

/* Of two activities with the same debt, the earlier in this list goes first. */
enum activity {
    ACTIVITY_REPAIR,
    ACTIVITY_MARKER,
    ACTIVITY_TRIAGE,
    ACTIVITY_QUICK_PASS,
    ACTIVITY_SURVEY,
    ACTIVITY_SOLVE,
    ACTIVITY_FUZZ_PATCHED,
    ACTIVITY_UNCOVERED,
    ACTIVITY_CENSUS,
    ACTIVITY_FUZZ,
    ACTIVITIES
};

typedef struct {
    int wanted;     /* the cores that the activity could use, those held included */
    int held;       /* the cores of work that cannot be interrupted */
    bool urgent;    /* it goes before routine work, and may draw on the advance */
    double seconds; /* for which its next job is likely to hold a core */
} Demand;

/* In seconds of one core. `taken` is the part of `others` for which a fuzzer waited. */
typedef struct {
    double fuzzers, others, taken;
} CoreUsage;

/* Begin with `cores`, and with `started` and `now` at the present. */
typedef struct {
    int cores;
    double started, now;
    double clock; /* the seconds until `now` that work was charged for; see shares_seconds_since() */
    bool stalled;
    double edges[SOURCES], seconds[SOURCES]; /* both decay exponentially */
    double tokens; /* the token bucket of unproven work, in core seconds; negative after an advance */
    Demand demands[ACTIVITIES];
    bool proven[ACTIVITIES]; /* it is the fuzzers' own, or its source gains more for each second than they do */
    int granted[ACTIVITIES];
    int earned[ACTIVITIES];   /* the cores that each would have if none were held */
    double debts[ACTIVITIES]; /* weighted core time beyond the least of the waiting activities in its class */
    CoreUsage used;           /* until `now` */
} Shares;

/* The edges were gained `age` seconds ago. A negative number takes back a credit. */
void shares_credit(Shares *shares, enum source source, double edges, double age);
/* Whether no other source has lately gained more edges for each second of a core than the fuzzers. */
bool shares_fuzzers_lead(const Shares *shares);
/* What the grants come to by then. */
CoreUsage shares_usage(const Shares *shares, double now);
/* Whether any work but fuzzing wants a core. The cores must then be divided again after a slice. */
bool shares_are_contended(const Shares *shares);
/*
 * How long a job has taken that began when `clock` was `began`. A division that comes seconds late counts as one slice:
 * the daemon was stopped or waited for the database, which says nothing of what the job costs.
 */
double shares_seconds_since(const Shares *shares, double began, double now);
/* Charges for the time since the last call, and sets `granted`. The grants exceed `cores` only by what is held. */
void shares_divide(Shares *shares, const Demand demands[ACTIVITIES], double now);
