/* One harness, while a job of aafl-smith works on it. */
#pragma once

#include "common/spawn/child.h"
#include "harness/codegen/harness_source.h"
#include "harness/vet/sanitizer_report.h"

typedef struct Trial Trial;

typedef struct {
    json_object *request, *record, *lessons; /* the last two go back in the job's answer */
    json_object *build;
    Api *api;
    Design *design; /* NULL for one that the library came with, or that a model wrote */
    bool is_by_llm;
    bool is_built; /* this job has brought the program up to date; only without a design */
    char *directory, *source, *program, *corpus;
    char *scratch; /* the running harness may write here, and in the corpus */
    double deadline;
    GHashTable *public_names;
    GPtrArray *samples;  /* GBytes: payloads from the seeds and the corpus */
    GHashTable *passing; /* Function -> GPtrArray of short inputs that call it and pass */
    GPtrArray *mended;   /* inputs that failed before a guess was corrected */
    Trial *trial;
} Bench;

Bench *bench_open(json_object *request, GError **error);
void bench_free(Bench *bench);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bench, bench_free)

/* Marks the record, and returns false. */
bool bench_reject(Bench *bench, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Keeps the output that goes with a rejection, if there is a model to learn from it. */
void bench_keep_details(Bench *bench, const char *output);
bool bench_is_rejected(const Bench *bench);
/* Brings the source and the program up to date. Rejects a harness that does not compile. */
bool bench_build(Bench *bench, GError **error);
/* The same for a generated source alone, or with `knobs` for its trial. A call that does not compile is made plainer,
 * and then left out. */
bool bench_compile_generated(Bench *bench, GArray *knobs, const char *source, const char *program, GError **error);

/* Starts the program in the sandbox. `env` may be NULL. */
Child *bench_start(const Bench *bench, const char *program, char *const *arguments, char *const *env, const char *log,
                   GError **error);
/* The crash of one input; NULL if it passes. Without `symbolise` it has no frames. */
Crash *bench_replay(const Bench *bench, const char *program, GBytes *input, bool symbolise);
Crash *bench_parse_crash(const Bench *bench, const char *report);
/* What coverage_read() gives for a file or directory of inputs. */
json_object *bench_measure(const Bench *bench, const char *inputs, GError **error);
