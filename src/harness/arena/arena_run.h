/* One run of an arena, as aafl-harnessd holds it. Whatever matters after a crash is in the database. */
#pragma once

#include "common/spawn/event_loop.h"
#include "db/store.h"
#include "findings/finding_announcer.h"
#include "harness/strategy/strategy.h"

#define DEFAULT_CONFIGURATION "default"

/* The library in one configuration. */
typedef struct {
    json_object *entry; /* in the run's state: {name, args, directory, lessons, failure} */
    json_object *build; /* NULL until it is built */
    Api *api;
} BuildConfig;

typedef struct {
    json_object *spec, *state;
    json_object *harnesses, *findings; /* arrays of records */
    Store *store;
    int64_t id;
    Announcer *announcer; /* NULL before run_announce() */
    GPtrArray *configs;   /* the default first */
    double started, earlier_seconds;
    const Settings *llm_settings; /* borrowed; NULL unless they choose a model */
    GPtrArray *pending;           /* Pulls whose strategy has yet to choose */
} Run;

typedef struct {
    const Strategy *strategy;
    BuildConfig *config;
} StrategyPass;

/* arena_run.c */
Run *run_open(json_object *spec, Store *store, GError **error);
/* From what store_arena_read() gives, with no world loaded. It writes nothing. */
Run *run_restore(json_object *spec, Store *store, json_object *stored);
void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)
double run_seconds(const Run *run);
/* A database that is away is logged; the next save of the same thing makes up for it. */
void run_save(Run *run, bool ended);
void run_save_harness(Run *run, json_object *record);
/* From now on, findings are announced, and so are those that an earlier daemon did not get to. */
void run_announce(Run *run, const Settings *settings);
void run_add_finding(Run *run, json_object *finding);
void run_save_finding(Run *run, json_object *finding);
/* Those that the judge has not dismissed. */
size_t run_count_findings(const Run *run);
void run_set_state(Run *run, json_object *record, const char *state, const char *reason);
/* Of one of its jobs. Some in a row reject the harness, until the run is resumed. */
void run_note_failure(Run *run, json_object *record, const char *message);
/* For log_fields(). */
json_object *harness_fields(const json_object *record);

/* Does nothing if there is one of that name. */
void run_add_config(Run *run, json_object *entry);
BuildConfig *run_config(const Run *run, const char *name);
bool build_config_load(BuildConfig *config, const char *directory, GError **error);
bool harness_is(const json_object *record, const char *state);
bool harness_is_own(const json_object *record);
bool harness_is_by_llm(const json_object *record);
bool harness_is_in(const json_object *record, const BuildConfig *config);
/* The set of branches that the admitted harnesses of one origin cover, leaving out `except` (or NULL). */
char *run_covered(const Run *run, const BuildConfig *config, bool own, const json_object *except);
/* The set of nodes that the admitted generated ones enter. */
char *run_entered(const Run *run, const BuildConfig *config);

/* target_queue.c */
/* The other configurations that the order asks for: [{name, args}]. */
json_object *targets_configurations(json_object *spec, json_object *base, GError **error);
/* The function that a name of `functions` means; NULL with a usage error. */
const Function *targets_find_function(const Api *api, const char *name, GError **error);
/* A queued harness, with a name of its own. */
json_object *targets_add_record(Run *run, const BuildConfig *config, const char *stem, const char *ending);
/* Queues a world's own harnesses and the functions that the user named. */
bool targets_add_given(Run *run, BuildConfig *config, GError **error);
/* Appends a StrategyPass for each strategy that applies to a world. */
void targets_list_passes(const Run *run, BuildConfig *config, GPtrArray *passes);
/* What strategy_choose() gives, with `candidates` as in an StrategyInput. */
json_object *targets_rank(const Run *run, const StrategyPass *pass, const char *covered, GPtrArray *candidates,
                          guint count);
/* Makes each strategy pending for a world. */
void targets_queue_strategies(Run *run, BuildConfig *config);
/* Lets pending strategies queue their targets, as far as the order's concurrency allows. */
void targets_advance(Run *run);
/* Chooses what a queued harness calls. False if it is no longer needed. */
bool targets_design(Run *run, json_object *record);
/* Prunes harnesses whose branches the others cover, while more than `room` are admitted. `busy` ones are spared. */
void targets_prune(Run *run, const GPtrArray *busy, int least_slices, int64_t room);

/* job_pool.c: works until a budget ends, or it is stopped. */
bool pool_work(Run *run, GError **error);
/* run_summary.c: the content of report.json. */
json_object *summarise_run(const Run *run);
/* bundle.c */
bool bundle_check_place(const char *out, GError **error);
bool bundle_write(const Run *run, const char *out, GError **error);
