/* Finds guards: branches that look like checksums, hide code, and that the solver can satisfy once broken. */
#pragma once

#include "common/records/guard.h"
#include "engine/search/loop/concolic_engine.h"

#define DETECTOR_MAX_GUARDS 256

typedef struct GuardDetector GuardDetector;

/* With a survey's cache (or NULL), it goes on from what earlier surveys learnt. Call it after survey_cache_load().
 * Trials do not bypass the guards whose keys are in `excluded`. */
GuardDetector *guard_detector_new(Engine *engine, const char *cache, char *const *excluded);
void guard_detector_free(GuardDetector *detector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GuardDetector, guard_detector_free)

/* `path` holds the trace's input. False if it came to the deadline with a trial still to start. */
bool guard_detector_inspect(GuardDetector *detector, const Trace *trace, const char *path, double deadline);

/* Borrowed Guards, in the order in which they were found. */
const GPtrArray *guard_detector_guards(const GuardDetector *detector);

bool guard_detector_save(const GuardDetector *detector, GError **error);

/* Adds a guard to a table of bypassed branches. False if its module has changed. */
bool guard_add_to_bypassed(const Guard *guard, Modules *modules, GHashTable *bypassed);

/*
 * Trials on a slow input would take a young campaign's core for long. This says whether they must wait until more than
 * `affordable` seconds are, and notes that. `hash` is the input's SHA-256.
 */
bool guard_detector_postpone(GuardDetector *detector, const Trace *trace, const char *hash, double affordable);
/* Whether the input's trials were postponed, and can now be afforded. */
bool guard_detector_awaits(const GuardDetector *detector, const char *hash, double affordable);
/* In seconds; 0 if no trials wait. */
double guard_detector_cheapest_postponed(const GuardDetector *detector);
