/* When an afl-fuzz looks into the peer directory. */
#pragma once

#include "campaign/afl/afl_arguments.h"

/* From this release on, an instance that finds no main instance takes that role at once. */
#define AFL_FIRST_VERSION_PROMOTING_ITSELF 500

typedef struct {
    bool never;
    bool after_each_entry;
    bool after_each_cycle;
    double seconds; /* of its timer, after which it fuzzes a few more queue entries and syncs */
} AflSyncing;

/* How the main or only instance syncs. `env` is that of afl-fuzz, and `version` as from afl_version_parse(). */
AflSyncing afl_syncing(const AflArguments *options, char *const *env, int version);

/* A sentence on how long solutions will wait, with the remedy; NULL if they arrive at once. */
char *afl_syncing_describe(const AflSyncing *syncing);
/* Whether that wait is longer than the shortest timer that afl-fuzz offers. */
bool afl_syncing_is_slow(const AflSyncing *syncing);
