/* What an arena reads of a finding's record (findings/finding.h), with the members that it adds. */
#pragma once

#include "harness/records/harness_record.h"

typedef struct {
    json_object *unknown;
    char *id;     /* the name of its directory */
    char *reason; /* why it is unconfirmed; NULL if it is the library's fault */
    char *state;  /* from finding_state_name(); NULL in a record of release 0.1.0 */
    char *build;  /* the fingerprint of the build that it last ran with */
    char *kind;
    char *function;
    char *file;
    int64_t line;
    char *harness;
    char *configuration;
    enum harness_origin origin; /* BY_LLM if an LLM wrote that harness */
    int64_t input_bytes;
    json_object *stack; /* the library's frames, as texts */
    char *confirmed_by; /* a harness that no LLM wrote, and that crashes alike */
    Review *review;
    bool dismissed; /* by the judge */
    bool is_stored; /* no member of the record: the database has it as it is here */
} ArenaFinding;

extern const RecordType arena_finding_type;

ArenaFinding *arena_finding_from_json(json_object *json);
json_object *arena_finding_to_json(const ArenaFinding *finding);
void arena_finding_free(ArenaFinding *finding);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ArenaFinding, arena_finding_free)
/* Confirmed, and not fixed. */
bool arena_finding_is_open(const ArenaFinding *finding);
/* The members that tell which harness failed. `build` may be NULL. */
json_object *arena_finding_details(const Harness *harness, const json_object *build);
/* Whether it shows only in a run that undefined behaviour ends. */
bool arena_finding_needs_halting(const json_object *details);
/* The shell command that runs the harness as it was on the input; NULL if the finding has no program. */
char *arena_finding_command(const char *directory, const json_object *details);
/* The path of one of the finding's files, or with NULL of its directory. */
char *arena_finding_path(const ArenaFinding *finding, const char *run_directory, const char *file);
