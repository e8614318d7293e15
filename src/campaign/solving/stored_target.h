/*
 * A campaign's target as the database has it: with only the variables that may be stored. The whole environment stays
 * in a memfd of aafl-stalld, which the solvers of the same host and user open through /proc.
 */
#pragma once

#include "campaign/setup/campaign_plan.h"

typedef struct {
    json_object *json; /* for store_campaign_start() */
    int memory;
} StoredTarget;

StoredTarget *stored_target_new(const Plan *plan, GError **error);
void stored_target_free(StoredTarget *stored);

/* What tells one whole environment from the next; NULL if the stored variables are all there are. Borrowed. */
const char *stored_target_environment_id(const json_object *target);
/* The whole environment as an array; NULL if this process cannot have it. */
json_object *stored_target_read_environment(const json_object *target);
/* For a solver without it: adds a PATH to the stored variables, in which `program` is found. */
void stored_target_add_path(json_object *target, const char *program);
