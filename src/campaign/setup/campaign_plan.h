/* One campaign, checked and with absolute paths: all that aafl-stalld needs besides its settings. */
#pragma once

#include "campaign/afl/afl_arguments.h"
#include "engine/process/target.h"

typedef struct {
    char *output;
    char *name;           /* or NULL */
    char *address;        /* to aim at; or NULL */
    char **changed_lines; /* if that names a patch, as from patch_changed_lines() */
    char *sync_directory; /* or NULL */
    char *accept_marker;  /* or NULL */
    Target *target;
    AflArguments *options;  /* of afl-fuzz: the user's, or those of the instance that was joined */
    char *afl_fuzz;         /* NULL if a campaign was joined on a host without it */
    char *cmplog;           /* the binary that -c names; else NULL */
    char **env;             /* of afl-fuzz; AFL_CUSTOM_MUTATOR_LIBRARY has the user's mutators */
    char **named_variables; /* the names of those that the user gave for the target, which may be stored */
    int cores;              /* for all that aafl runs */

    int fuzzers;       /* how many aafl starts; 0 in a campaign that it joins */
    char *joined;      /* the instance whose target a joined campaign uses; else NULL */
    char *corpus;      /* of libFuzzer or honggfuzz, if `joined` is aafl's copy of it; else NULL */
    char *artifacts;   /* how the paths of that fuzzer's crashes begin */
    bool has_coverage; /* afl-fuzz can run that fuzzer's target */
    char *seeds;       /* a file or directory; NULL if there are only queues */

    /* Only for the fuzzers of patched binaries, and never in JSON. */
    char *parent_output;     /* of the campaign that they work for */
    char *patched_libraries; /* a directory; or NULL */
    bool adds_fork_server;   /* the target is a harness, which needs aafl-forkserver.so */
    char *library_path;      /* to add to LD_LIBRARY_PATH; or NULL */

    /* The cache of plan_afl_version(). */
    bool knows_afl_version;
    int afl_version;
} Plan;

void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

json_object *plan_to_json(const Plan *plan);
Plan *plan_from_json(const json_object *object, GError **error);

/* The version of `afl_fuzz`, as from afl_version_parse(). Only the first call runs the program. */
int plan_afl_version(const Plan *plan);
/* Why afl-fuzz cannot load our mutator module, so that solutions must wait for its next sync; else NULL. */
const char *plan_mutator_obstacle(const Plan *plan);
/* The CmpLog binary, if that is not the target itself; else NULL. */
const char *plan_separate_cmplog(const Plan *plan);

/* The directory of one of the fuzzers that aafl starts, or of the one that it joined. */
char *plan_instance(const Plan *plan, int index);
/*
 * If the output directory has no first instance to resume but has one that afl-fuzz was given with -M or -S, makes
 * that one the first. The main one is preferred, and one that is still running is left alone.
 */
void plan_adopt_instance(Plan *plan);
/* A path among aafl's own files in the output directory. */
char *plan_state_path(const Plan *plan, const char *name);
/* Two files there that the census writes: what the queue has run, for surveys, and the same by line, for the report. */
#define PLAN_VISITS "visits"
#define PLAN_TRACEFILE "coverage.lcov"
/* The campaign's folder of findings. */
char *plan_findings_path(const Plan *plan);
/* Has a `survey` or `quick` job work towards the address. */
void plan_add_aim(const Plan *plan, json_object *request);
/* A job for aafl-worker on the campaign's target, which saves its crashes there. */
json_object *plan_job_request(const Plan *plan, const char *kind, char *const *inputs, double seconds);
