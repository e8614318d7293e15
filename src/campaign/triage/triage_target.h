/* How to run the target again. A folder of findings keeps this, so that it can be replayed without a database. */
#pragma once

#include "campaign/setup/campaign_plan.h"

/* Only the variables of the loader and the sanitizers are stored. `sample` is an input that passes, or NULL. */
json_object *triage_target_record(const Target *target, const char *sample);
/* The same, with the limits of time and memory that afl-fuzz was given. */
json_object *triage_target_of_plan(const Plan *plan);

bool triage_target_save(json_object *record, const char *folder, GError **error);
/* NULL if the folder has none. */
json_object *triage_target_load(const char *folder);
/* The stored variables are laid over `env`. `command`, unless NULL, replaces the stored one, and runs here. */
Target *triage_target_open(const json_object *record, char *const *command, char *const *env, GError **error);
