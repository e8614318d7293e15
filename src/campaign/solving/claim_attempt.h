/*
 * One try at one claimed blocker: a `solve` or `consult` job, and the recording of its results. The claim is a lease
 * with a fencing token, so a late verdict leaves alone a blocker that another solver has claimed since.
 */
#pragma once

#include "campaign/solving/template_memory.h"
#include "common/config/settings.h"
#include "common/spawn/event_loop.h"
#include "db/tables/store_claims.h"

/* What the attempts of one daemon share. */
typedef struct {
    Store *store;
    sd_event *loop;
    const Settings *settings;
    LoopFunc on_end; /* some attempt's job has ended; must not free an attempt */
    void *data;
    TemplateMemory *memory;
    bool shares_cores; /* with the campaign's fuzzers */
} AttemptContext;

typedef struct Attempt Attempt;

/* Takes the claim. `campaign` is one of store_campaigns_live(). A job that cannot start is a failed attempt. */
Attempt *attempt_start(const AttemptContext *context, Claim *claim, const json_object *campaign);
/* Gives the blocker back, uncounted, if the job still runs. */
void attempt_free(Attempt *attempt);

/*
 * Renews the lease, and saves whatever is not yet in the database. Call it well within STORE_LEASE_SECONDS.
 * False once the attempt is over and recorded.
 */
bool attempt_renew(Attempt *attempt);

/* Whether it is a retry that has gone as long without a solution as a first attempt may take. That of a critical
 * blocker yields only to a major one. */
bool attempt_should_yield(const Attempt *attempt, bool to_major);

/* Why the LLM could not be asked further; NULL if there was no outage. Borrowed. The wait holds in either case. */
const char *attempt_outage(const Attempt *attempt, double *wait_seconds);
