/* An arena file: one project, in YAML. Its shape is checked at load. */
#pragma once

#include "common/base/json_helpers.h"
#include "common/config/assignments.h"

#define ARENA_MAX_JOBS 1024

/* `fuzz:` or `attach:`. What the file leaves out is NULL or 0. Paths are absolute: relative ones start at the file. */
typedef struct {
    char **target; /* argv[0] is made absolute if it has a slash */
    char *seeds;
    char *cmplog;
    char *custom_mutator;
    char **afl_args;
    char **env; /* KEY=value, to add to the campaign's environment */
    int jobs;
    char *duration; /* duration_parse() takes it */
    char *address;
    char *name;
    char *accept_marker;
    /* Assignments for settings_load(): the file's `settings:`, then this section's `output`, `sync_dir`,
     * `stall_time` and `log_dir`. */
    GPtrArray *settings;
} ArenaCampaign;

typedef struct {
    ArenaCampaign *fuzz;   /* NULL without that section */
    ArenaCampaign *attach; /* likewise */
    json_object *library;  /* see common/config/library_keys.h; NULL if it describes none */
    GPtrArray *settings;   /* Assignments of `settings:` alone */
} Arena;

Arena *arena_load(const char *path, GError **error);
/* The same, where `source` (or NULL) comes from library_source_given(), and replaces the file's. */
Arena *arena_load_for(const char *path, const json_object *source, GError **error);
void arena_free(Arena *arena);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Arena, arena_free)

/* Compares two sections, apart from their settings. */
bool arena_campaign_equal(const ArenaCampaign *one, const ArenaCampaign *other);
