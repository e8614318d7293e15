#include "campaign/solving/local_solver.h"

#include <math.h>

#include "common/base/duration.h"
#include "common/base/log.h"
#include "db/tables/store_claims.h"
#include "db/tables/store_seats.h"

#define OUTAGE_SECONDS 2.0
/* Most attempts end well before their limit. */
#define LIKELY_PART_OF_LIMIT 0.25

struct Solvers {
    const CampaignContext *context;
    int seats;          /* as the database has them; -1 if unknown */
    double quiet_until; /* the campaign's own steps report a database that stays away */
    Timer *retry_due;
};

Solvers *solvers_new(const CampaignContext *context)
{
    Solvers *solvers = g_new(Solvers, 1);
    *solvers =
        (Solvers){context, .seats = -1, .retry_due = timer_new(context->loop, context->wake, context->wake_data)};
    return solvers;
}

void solvers_free(Solvers *solvers)
{
    if (!solvers)
        return;
    timer_free(solvers->retry_due);
    g_free(solvers);
}

static void note_outage(Solvers *solvers, const GError *error)
{
    log_debug("%s", error->message);
    solvers->seats = -1;
    solvers->quiet_until = seconds_now() + OUTAGE_SECONDS;
}

static Demand demand(void *data)
{
    Solvers *solvers = data;
    const CampaignContext *context = solvers->context;
    SolverLoad load = {.seconds_to_due = INFINITY};
    g_autoptr(GError) error = NULL;
    if (seconds_now() >= solvers->quiet_until &&
        !store_solver_load(context->store, context->id, context->plan->cores, &load, &error))
        note_outage(solvers, error);
    if (isfinite(load.seconds_to_due) && load.seconds_to_due > 0)
        timer_once(solvers->retry_due, load.seconds_to_due);
    bool quick = !load.urgent && !load.retry;
    return (Demand){load.active + load.claimable, load.active, load.urgent,
                    quick ? 0 : LIKELY_PART_OF_LIMIT * claim_time_limit(load.retry)};
}

static void grant(void *data, int seats)
{
    Solvers *solvers = data;
    g_autoptr(GError) error = NULL;
    if (seats == solvers->seats || seconds_now() < solvers->quiet_until)
        return;
    solvers->seats = seats;
    if (!store_solver_seats(solvers->context->store, solvers->context->id, seats, &error))
        note_outage(solvers, error);
}

Contender solvers_contender(Solvers *solvers)
{
    return (Contender){demand, grant, solvers, .renews = true};
}
