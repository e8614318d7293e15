/* The code that a corpus runs, measured natively with a one-shot breakpoint in each basic block and statement. This
 * needs no instrumentation, and costs a few milliseconds for an input that runs nothing new. */
#pragma once

#include "engine/process/launcher.h"

typedef struct CodeVisits CodeVisits;

/* The program and its instrumented libraries are watched; with `all_sources`, also any with debug information. */
CodeVisits *code_visits_new(Launcher *launcher, bool all_sources);
void code_visits_free(CodeVisits *visits);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CodeVisits, code_visits_free)

/* Call it first. What the file has on a module counts once that is watched, unless the module has changed. */
void code_visits_load(CodeVisits *visits, const char *path);
bool code_visits_save(const CodeVisits *visits, const char *path, GError **error);

/* Runs the input. *fresh is the number of places that it was the first to reach. It fails for an emulated target. */
bool code_visits_replay(CodeVisits *visits, GBytes *input, unsigned *fresh, GError **error);
/* A run does this for the modules that it loads. Those that do not count are passed over. */
void code_visits_watch(CodeVisits *visits, Module *module);
/* Borrowed: the Modules that are watched. */
const GPtrArray *code_visits_modules(const CodeVisits *visits);

enum visit { VISIT_UNKNOWN, VISIT_NONE, VISIT_SOME };
/* VISIT_UNKNOWN where there is no breakpoint. */
enum visit code_visits_at(const CodeVisits *visits, Place place);
/* Adds the Places that were visited to a set, also those that the file has on any module of the launcher. */
void code_visits_add_to(CodeVisits *visits, GHashTable *places);
