/* The ledger in the database, which holds the ceiling across hosts and restarts. */
#pragma once

#include "db/store.h"
#include "llm/client/cost_ledger.h"

typedef struct {
    Ledger ledger;
    Store *store;
    int64_t account;
} StoreLedger;

StoreLedger store_ledger(Store *store, int64_t account);
