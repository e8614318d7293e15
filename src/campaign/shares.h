/* Divides a campaign's cores by what each kind of work has lately gained. Nothing here reads a clock. */
#pragma once

#include <stdbool.h>

#define SHARES_SLICE_SECONDS 0.25

/* Who is credited with a queue entry that has new edges. */
enum source { SOURCE_FUZZING, SOURCE_BEHIND_GUARDS, SOURCE_SOLVING, SOURCES };

/* Of two with the same claim, the earlier goes first. */
enum activity {
    ACTIVITY_REPAIR,
    ACTIVITY_MARKER,
    ACTIVITY_SURVEY,
    ACTIVITY_SOLVE,
    ACTIVITY_EXPLORE,
    ACTIVITY_FUZZ,
    ACTIVITIES
};

typedef struct {
    int wanted;  /* the cores that it could use, those held included */
    int held;    /* by work that cannot be interrupted */
    bool urgent; /* it starts soon, and is expected to gain until time shows otherwise */
} Demand;

/* Begin with `cores`, and with `started` and `now` at the present. */
typedef struct {
    int cores;
    double started, now;
    double finds[SOURCES], seconds[SOURCES]; /* fading */
    Demand demands[ACTIVITIES];
    int seats[ACTIVITIES];
    int earned[ACTIVITIES];   /* the seats that each would have if none were held */
    double debts[ACTIVITIES]; /* weighted core time beyond that of the neediest */
} Shares;

void shares_credit(Shares *shares, enum source source, double finds);
/* Charges for the time since the last call, and sets `seats`. They exceed `cores` only by what is held. */
void shares_divide(Shares *shares, const Demand demands[ACTIVITIES], double now);
