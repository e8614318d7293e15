/* How aafl-stalld shares a campaign's cores with the aafl-solverd that was started for it. */
#pragma once

#include "db/store.h"

/* Ends the name under which that solver claims blockers. Other solvers bring cores of their own. */
#define STORE_SUPERVISED_MARK " (supervised)"

typedef struct {
    int active;            /* attempts of that solver */
    int claimable;         /* up to `most` */
    bool urgent;           /* a major or forced blocker awaits its first attempt, or a critical one its second */
    unsigned retry;        /* the number of the next attempt if that is a retry; else 0 */
    double seconds_to_due; /* of the next retry; INFINITY if there is none */
} SolverLoad;

bool store_solver_load(Store *store, int64_t campaign, int most, SolverLoad *load, GError **error);
/* Negative on failure. */
int64_t store_retries_due(Store *store, int64_t campaign, GError **error);
/* The solver starts no attempt beyond this number at once, but does not end attempts that are under way. */
bool store_solver_set_cores(Store *store, int64_t campaign, int cores, GError **error);
