/* What a campaign or an arena's run may spend on LLMs, and has spent, whichever host made the call. */
#pragma once

#include "common/base/json_helpers.h"
#include "db/store.h"

enum account_owner { ACCOUNT_OF_CAMPAIGN, ACCOUNT_OF_ARENA };

/*
 * Creates the account if need be, and binds it to the settings' ceiling and `off`. Only calls to `recipient` are
 * allowed, and with NULL none. Returns its id, or 0 on failure.
 */
int64_t store_account_open(Store *store, enum account_owner kind, int64_t owner, const Settings *settings,
                           const char *recipient, GError **error);

/* The account's row of aafl.model_spend. */
json_object *store_account_spend(Store *store, int64_t account, GError **error);
bool store_account_count_turn(Store *store, int64_t account, GError **error);

/* Tells a job of aafl-adviser where its calls are counted. */
void store_account_add_to_request(const Store *store, int64_t account, json_object *request);

/* A call that is about to be made. */
typedef struct {
    const char *purpose, *subject, *provider, *model, *recipient;
    double most_usd;
    double ceiling_usd; /* the caller's own, or INFINITY; the lower of this and the account's holds */
    bool priced;
} CallReserve;

/* Records the call at its highest cost. *call is 0 if that would pass the ceiling; *left_usd is then what is left. */
bool store_call_reserve(Store *store, int64_t account, const CallReserve *reserve, int64_t *call, double *left_usd,
                        GError **error);

typedef struct {
    const char *outcome, *detail;
    int64_t input_tokens, output_tokens;
    double cost_usd;
} CallResult;

/* Replaces the reserve with what the call has cost. */
bool store_call_settle(Store *store, int64_t call, const CallResult *result, GError **error);
