/* Finds out whether a target behaves on this host as on its campaign's, before any of its blockers is claimed. */
#pragma once

#include "base/json.h"
#include "base/loop.h"

typedef struct Trial Trial;

/* `obstacle` is NULL if the samples' inputs meet their blockers here too. May free the trial. */
typedef void (*TrialFunc)(const char *obstacle, void *data);

/* Takes `samples`, from store_sample_blockers(). */
Trial *trial_start(sd_event *loop, json_object *target, GPtrArray *samples, TrialFunc func, void *data, GError **error);
void trial_free(Trial *trial);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trial, trial_free)
