/* A crash that a harness found, and that is the library's fault. */
#pragma once

#include "harness/records/harness_record.h"

typedef struct {
    json_object *unknown;
    char *id;  /* the name of its directory */
    char *key; /* the same for all crashes of one defect */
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
} ArenaFinding;

extern const RecordType arena_finding_type;

ArenaFinding *arena_finding_from_json(json_object *json);
json_object *arena_finding_to_json(const ArenaFinding *finding);
void arena_finding_free(ArenaFinding *finding);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ArenaFinding, arena_finding_free)
/* The path of one of the finding's files, or with NULL of its directory. */
char *arena_finding_path(const ArenaFinding *finding, const char *run_directory, const char *file);
