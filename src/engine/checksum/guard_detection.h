/* Finds guards: branches that look like checksums, hide code, and that the solver can satisfy once broken. */
#pragma once

#include "common/records/guard.h"
#include "engine/search/attempt.h"

#define GUARDBOOK_MAX_GUARDS 256

typedef struct Guardbook Guardbook;

/* With a survey's cache (or NULL), it goes on from what earlier surveys learnt. Call it after cache_load().
 * Trials do not force the guards whose keys are `closed`. */
Guardbook *guardbook_new(Solver *solver, const char *cache, char *const *closed);
void guardbook_free(Guardbook *book);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Guardbook, guardbook_free)

/* `path` holds the trace's input. False if it came to the deadline with a trial still to start. */
bool guardbook_inspect(Guardbook *book, const Trace *trace, const char *path, double deadline);

/* Borrowed Guards, in the order in which they were found. */
const GPtrArray *guardbook_guards(const Guardbook *book);

bool guardbook_save(const Guardbook *book, GError **error);

/* Adds a guard to a table of forced branches. False if its module has changed. */
bool guard_add_to_forced(const Guard *guard, Modules *modules, GHashTable *forced);
