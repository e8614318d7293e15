/* The runs of arenas. One daemon writes each, so records are stored whole. */
#pragma once

#include "common/base/json_helpers.h"
#include "db/store.h"

/* Creates or reopens the run that the order's `uuid` names: {id, state, harnesses, findings}. */
json_object *store_arena_open(Store *store, const json_object *spec, GError **error);
/* The same, without creating or changing the run. */
json_object *store_arena_read(Store *store, int64_t arena, GError **error);
bool store_arena_save(Store *store, int64_t arena, json_object *state, bool ended, GError **error);
bool store_harness_save(Store *store, int64_t arena, json_object *record, GError **error);
bool store_finding_save(Store *store, int64_t arena, json_object *finding, GError **error);
/* {subject: what the calls of an LLM about it cost} */
json_object *store_arena_costs(Store *store, int64_t arena, GError **error);
