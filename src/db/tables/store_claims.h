/* The queue of blockers, from the side of aafl-solverd. `campaigns` is an array of int64_t ids. */
#pragma once

#include "common/records/blocker.h"
#include "db/store.h"

#define STORE_LEASE_SECONDS 10

typedef struct {
    int64_t id;
    int64_t campaign;
    int64_t lease;    /* the fencing token */
    unsigned attempt; /* from 1 */
    bool retry;       /* it had failed, rather than waited */
    bool forced;      /* by --address */
    int64_t account;  /* if it goes to an LLM: where the calls are counted; else 0 */
    char *tried;      /* likewise: why the last attempt failed */
    Blocker *blocker;
    GBytes *input;
} Claim;

void claim_free(Claim *claim);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Claim, claim_free)

/*
 * Leases the next blocker of those campaigns that are live: waiting ones before retries that are due, each by
 * severity, then score. But a critical blocker's retry goes before minor ones. *claim is NULL if there is none.
 */
bool store_claim_next(Store *store, const GArray *campaigns, const char *owner, Claim **claim, GError **error);

/*
 * The same for a blocker to ask an LLM about. It is not minor, its campaign asked for an LLM at `recipient`, it has had
 * fewer than `most` consultations, and it has failed an attempt for each and one more; outside a stall, twice as many.
 */
bool store_claim_for_llm(Store *store, const GArray *campaigns, const char *owner, const char *recipient, unsigned most,
                         Claim **claim, GError **error);

/* *held is false once the work is no longer wanted: the lease was lost, or another process has finished the blocker. */
bool store_claim_renew(Store *store, const Claim *claim, bool *held, GError **error);

/* Each ends a claim, and leaves alone a blocker that was solved or leased again meanwhile. */
bool store_claim_fail(Store *store, const Claim *claim, const char *reason, GError **error);
/* The attempt does not count. */
bool store_claim_release(Store *store, const Claim *claim, GError **error);

/* Takes blockers back from solvers that stopped renewing their leases. */
bool store_claims_expire(Store *store, GError **error);

typedef struct {
    bool waiting;          /* some blocker awaits its first attempt */
    bool major_waiting;    /* one of those is critical, high or forced */
    double seconds_to_due; /* until a retry is due or a lease runs out; INFINITY if neither will */
} ClaimOutlook;

bool store_claims_outlook(Store *store, const GArray *campaigns, ClaimOutlook *outlook, GError **error);

/* The seconds that an attempt may take, counting attempts from 1. */
double claim_time_limit(unsigned attempt);
