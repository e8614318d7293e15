#include "campaign/solving/local_solver.h"

#include <math.h>

#include "common/base/duration.h"
#include "common/base/log.h"
#include "db/tables/store_claims.h"
#include "db/tables/store_solver_cores.h"

#define OUTAGE_SECONDS 2.0
/* Most attempts end well before their limit. */
#define LIKELY_PART_OF_LIMIT 0.25

struct LocalSolver {
    const CampaignContext *context;
    int granted;        /* as the database has them; -1 if unknown */
    double quiet_until; /* the campaign's own steps report a database that stays away */
    Timer *retry_due;
};

LocalSolver *local_solver_new(const CampaignContext *context)
{
    LocalSolver *solver = g_new(LocalSolver, 1);
    *solver =
        (LocalSolver){context, .granted = -1, .retry_due = timer_new(context->loop, context->wake, context->wake_data)};
    return solver;
}

void local_solver_free(LocalSolver *solver)
{
    if (!solver)
        return;
    timer_free(solver->retry_due);
    g_free(solver);
}

static void note_outage(LocalSolver *solver, const GError *error)
{
    log_debug("%s", error->message);
    solver->granted = -1;
    solver->quiet_until = seconds_now() + OUTAGE_SECONDS;
}

static Demand demand(void *data)
{
    LocalSolver *solver = data;
    const CampaignContext *context = solver->context;
    SolverLoad load = {.seconds_to_due = INFINITY};
    g_autoptr(GError) error = NULL;
    if (seconds_now() >= solver->quiet_until &&
        !store_solver_load(context->store, context->id, context->plan->cores, &load, &error))
        note_outage(solver, error);
    if (isfinite(load.seconds_to_due) && load.seconds_to_due > 0)
        timer_once(solver->retry_due, load.seconds_to_due);
    bool quick = !load.urgent && !load.retry;
    return (Demand){load.active + load.claimable, load.active, load.urgent,
                    quick ? 0 : LIKELY_PART_OF_LIMIT * claim_time_limit(load.retry)};
}

static void grant(void *data, int cores)
{
    LocalSolver *solver = data;
    g_autoptr(GError) error = NULL;
    if (cores == solver->granted || seconds_now() < solver->quiet_until)
        return;
    solver->granted = cores;
    if (!store_solver_set_cores(solver->context->store, solver->context->id, cores, &error))
        note_outage(solver, error);
}

CoreConsumer local_solver_core_consumer(LocalSolver *solver)
{
    return (CoreConsumer){demand, grant, solver, .renews = true};
}
