/* How busy the database is. */
#pragma once

#include "db/store.h"

/* Such as "2 campaigns running, 7 connections". */
char *store_describe_load(Store *store, GError **error);
