#include "engine/solver/budget.h"

#include <glib.h>

#include "common/base/duration.h"

#define UNLIMITED 1e9

// clang-format off
static const EffortLimits limits[EFFORTS] = {
    /*                 seconds    traces merging work  Z3         brief Z3 window Z3 windows field sizes */
    [EFFORT_SWEEP]  = {0.05,      0,     0,      4e4,  0,         0,       8,     0,         0},
    [EFFORT_QUICK]  = {0.8,       40,    2,      4e6,  0.12,      0.08,    32,    2,         1},
    [EFFORT_STEADY] = {3,         200,   8,      4e7,  0.7,       0.2,     64,    8,         23},
    [EFFORT_FULL]   = {UNLIMITED, 0,     32,     4e8,  UNLIMITED, 0.5,     256,   8,         5},
};
// clang-format on

Budget budget_new(enum effort effort, double trace_seconds, double latest)
{
    return (Budget){effort,
                    MIN(seconds_now() + limits[effort].seconds + limits[effort].traces * trace_seconds, latest)};
}

const EffortLimits *budget_limits(Budget budget)
{
    return &limits[budget.effort];
}

double budget_seconds_left(Budget budget)
{
    return budget.deadline - seconds_now();
}

bool budget_is_spent(Budget budget)
{
    return budget_seconds_left(budget) <= 0;
}
