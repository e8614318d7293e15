/* What a campaign or an arena's run may spend on models, and has spent, whichever host made the call. */
#pragma once

#include "db/store.h"
#include "llm/client/cost_ledger.h"

enum account_owner { ACCOUNT_OF_CAMPAIGN, ACCOUNT_OF_ARENA };

/* Creates it if need be, and binds it to the settings' ceiling and `off`. Returns its id, or 0 on failure. */
int64_t store_account_open(Store *store, enum account_owner kind, int64_t owner, const Settings *settings,
                           GError **error);

/* Its row of aafl.model_spend. */
json_object *store_account_spend(Store *store, int64_t account, GError **error);
bool store_account_count_turn(Store *store, int64_t account, GError **error);

/* Tells a job of aafl-adviser where its calls are counted. */
void store_account_add_to_request(const Store *store, int64_t account, json_object *request);

/* The lower of the account's ceiling and the choice's holds. */
typedef struct {
    Ledger ledger;
    Store *store;
    int64_t account;
} StoreLedger;

StoreLedger store_ledger(Store *store, int64_t account);
