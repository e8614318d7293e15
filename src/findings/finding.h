/* One bug: the crashes or hangs that have one signature. It is kept in a folder of its own. */
#pragma once

#include "common/base/json_helpers.h"
#include "findings/fault_report.h"

/* What that folder holds. */
#define FINDING_RECORD "finding.json"
#define FINDING_INPUT "input"       /* the one to replay */
#define FINDING_REPORT "report.txt" /* of that input */
#define FINDING_INPUTS "inputs"     /* a folder of some inputs as they were found, named by digest */
#define FINDING_DIGESTS "digests"   /* a line for every input that was counted */
#define FINDING_DIGEST_LENGTH 16

/* A flag among the details: it fails too seldom for its input to be minimised. */
#define FINDING_UNSTABLE "unstable"

enum finding_state {
    FINDING_NEW, /* not replayed since it was found */
    FINDING_STILL_CRASHING,
    FINDING_FIXED,
};

typedef struct {
    char *id, *directory;
    char *key;             /* from fault_key() */
    GPtrArray *signatures; /* all that it has had */
    char *reason;          /* why it is unconfirmed; NULL once it is confirmed */
    bool is_unreproduced;  /* the real program has never been seen to fail on it again */
    bool is_flaky;         /* even so, a fuzzer saw this very build crash */
    bool is_hang, is_minimised;
    enum finding_state state;
    char *kind;
    char *function, *file; /* NULL where that is not known */
    int line, column;
    GPtrArray *stack;   /* texts, without the runtime's frames, and with a recursion folded */
    GPtrArray *origins; /* texts: what ran the inputs, such as "fuzzer", "seed" or "solver" */
    char *source;       /* the file that the first input came from, or NULL */
    char *build;        /* that it was last run with, or NULL */
    char *found_at;     /* in ISO 8601 */
    int64_t count;      /* of distinct inputs */
    int64_t input_bytes;
    json_object *details; /* the record's further members, such as an arena's `harness` */
} Finding;

Finding *finding_new(const char *id, const char *directory);
/* Also reads a record that has no signatures, and takes them from its report. */
Finding *finding_load(const char *directory, GError **error);
void finding_free(Finding *finding);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Finding, finding_free)

/* Takes the kind, place and stack from the report, and adds its signatures. Files below `root`, which may be NULL,
 * are named from there. */
void finding_describe(Finding *finding, const FaultReport *report, const char *build, const char *root);

/* Confirmed and not fixed. */
bool finding_is_open(const Finding *finding);
/* What --fail-on-finding counts and on_finding is told of: a crash that is open or flaky. */
bool finding_fails_the_run(const Finding *finding);
bool finding_awaits_minimising(const Finding *finding);
/* "new", "still crashing" or "fixed". */
const char *finding_state_name(enum finding_state state);
/* Such as "heap-buffer-overflow in parse at src/a.c:12". */
char *finding_title(const Finding *finding);
char *finding_path(const Finding *finding, const char *name);
/* The paths of its inputs, with FINDING_INPUT first. */
GPtrArray *finding_inputs(const Finding *finding);

/* What is stored. It holds no path of the folder, which may therefore be moved. */
json_object *finding_to_record(const Finding *finding);
/* For reports: without the signatures, and with `count` and the paths `input` and `report`. */
json_object *finding_to_json(const Finding *finding);
