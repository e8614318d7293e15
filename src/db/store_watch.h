/* Wakes an event loop when another process has changed the database. */
#pragma once

#include <systemd/sd-event.h>

#include "db/store.h"

enum store_news {
    STORE_NEWS_WORK,      /* a blocker may have become claimable */
    STORE_NEWS_SOLUTIONS, /* a solution was added */
};

typedef struct StoreWatch StoreWatch;
typedef void StoreWatchFunc(void *data);

/*
 * A campaign of 0 watches all. The watch reconnects by itself and then calls back, as news may have been missed.
 * Free it before the store, and not from its own callback.
 */
StoreWatch *store_watch_new(Store *store, sd_event *loop, enum store_news news, int64_t campaign,
                            StoreWatchFunc *callback, void *data, GError **error);
void store_watch_free(StoreWatch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StoreWatch, store_watch_free)
