/* One run of an arena, as aafl-harnessd holds it. Whatever matters after a crash is in the database. */
#pragma once

#include "common/spawn/event_loop.h"
#include "db/store.h"
#include "findings/finding_announcer.h"
#include "harness/arena/build_config.h"
#include "harness/records/arena_finding.h"
#include "harness/strategy/strategy.h"

typedef struct {
    json_object *spec, *state;
    GPtrArray *harnesses; /* Harness */
    GPtrArray *findings;  /* ArenaFinding; see run_findings.h */
    GError *unsaved;      /* why a crash could not be saved; the run then fails */
    Store *store;
    int64_t id;
    Announcer *announcer; /* NULL before run_announce() */
    GPtrArray *configs;   /* the default first */
    double started, earlier_seconds;
    const Settings *llm_settings; /* borrowed; NULL unless they choose an LLM */
    GPtrArray *pending;           /* each StrategyPass whose strategy has yet to choose */
} Run;

typedef struct {
    const Strategy *strategy;
    BuildConfig *config;
} StrategyPass;

Run *run_open(json_object *spec, Store *store, GError **error);
/* From what store_arena_read() gives, with no configuration loaded. Nothing is written. */
Run *run_restore(json_object *spec, Store *store, json_object *stored);
void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)
double run_seconds(const Run *run);
/* A database that is away is logged; the next save of the same thing makes up for it. */
void run_save(Run *run, bool ended);
void run_save_harness(Run *run, Harness *harness);
/* Changes the state, logs that, and saves the harness. */
void run_set_state(Run *run, Harness *harness, enum harness_state state, const char *reason);
/* Notes a failed job. Several in a row reject the harness, until the run is resumed. */
void run_note_failure(Run *run, Harness *harness, const char *message);
/* From {name, args}. Returns NULL, and adds nothing, if there is one of that name. */
BuildConfig *run_add_config(Run *run, json_object *entry);
BuildConfig *run_config(const Run *run, const char *name);
bool harness_is_in(const Harness *harness, const BuildConfig *config);
/* The set of branches that the admitted harnesses of one origin cover, leaving out `except` (or NULL). */
char *run_covered(const Run *run, const BuildConfig *config, bool own, const Harness *except);
/* The set of call graph nodes that the admitted harnesses enter, apart from the library's own. */
char *run_entered(const Run *run, const BuildConfig *config);
