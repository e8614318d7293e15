/* One campaign, checked and with absolute paths: all that aafl-stalld needs besides its settings. */
#pragma once

#include "afl/arguments.h"
#include "target/target.h"

typedef struct {
    char *output;
    char *name;           /* or NULL */
    char *address;        /* of the blocker to force; or NULL */
    char *sync_directory; /* or NULL */
    Target *target;
    AflArguments *options; /* of afl-fuzz: the user's, or those of the instance that was joined */

    /* The rest is only for a campaign that aafl starts. */
    int fuzzers; /* 0 for one that it joins */
    char *afl_fuzz;
    char *seeds;  /* a file or directory; NULL if there are only queues to resume */
    char *cmplog; /* the binary that -c names; else NULL */
    char **env;   /* of afl-fuzz; AFL_CUSTOM_MUTATOR_LIBRARY has the user's mutators */
} Plan;

void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

json_object *plan_to_json(const Plan *plan);
Plan *plan_from_json(const json_object *object, GError **error);

/* The directory of one of the fuzzers that aafl starts. */
char *plan_instance(const Plan *plan, int index);
/* A path among aafl's own files in the output directory. */
char *plan_state_path(const Plan *plan, const char *name);
