/* One harness, while a job of aafl-smith works on it. */
#pragma once

#include "common/spawn/child.h"
#include "findings/finding_folder.h"
#include "harness/codegen/harness_source.h"
#include "harness/plain/plain_plan.h"
#include "harness/vet/harness_crash.h"

#define ORIGIN_FUZZER "fuzzer"
/* In the directory of a harness that aafl did not generate: the files that only it includes, one on each line. */
#define HARNESS_INCLUDES "includes"

/* The trial build of a generated harness; see trial_build.h. */
typedef struct {
    GArray *rules;        /* of Rule */
    guint8 *values;       /* the rules' values in the next experiment */
    json_object *learnt;  /* where those came from */
    guint32 milliseconds; /* of processor time for one experiment */
    char *program;
    Child *server;
    Child *reporter; /* a second server, which writes the sanitizer's reports */
} Trial;

void trial_free(Trial *trial);

typedef struct {
    json_object *request;
    Harness *harness;
    json_object *learnt; /* the inferred rules; they go back in the answer with the harness */
    json_object *build;
    Api *api;
    Design *design;  /* NULL unless it is an explorer */
    PlainPlan *plan; /* NULL unless it is a plain harness */

    bool is_built; /* this job has brought the program up to date; only without a design */
    char *directory, *source, *program, *corpus;
    char *scratch; /* the running harness may write here, and in the corpus */
    double deadline;
    FindingFolder *findings; /* the run's */
    GHashTable *judged;      /* the digests of the failing inputs that this job is done with */
    bool meets_known_crash;  /* libFuzzer has ended in an unavoidable finding */
    bool halts;              /* undefined behaviour ends a run; see harness_job_set_halting() */
    GError *unsaved;         /* why a crash could not be saved */
    GPtrArray *samples;      /* GBytes: payloads from the seeds and the corpus */
    GHashTable *passing;     /* Function -> GPtrArray of short inputs that call it and pass */
    GPtrArray *fixed_inputs; /* inputs that failed before a guess was corrected */
    Trial *trial;
} HarnessJob;

HarnessJob *harness_job_open(json_object *request, GError **error);
void harness_job_free(HarnessJob *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HarnessJob, harness_job_free)

/* Rejects the harness, and returns false. */
bool harness_job_reject(HarnessJob *job, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Keeps the output that goes with a rejection, if there is an LLM to learn from it. */
void harness_job_keep_details(HarnessJob *job, const char *output);
bool harness_job_is_rejected(const HarnessJob *job);

/* Undefined behaviour is so common that it ends a run only while it is looked into. */
void harness_job_set_halting(HarnessJob *job, bool halts);
/* Starts the program in the sandbox. After `seconds`, unless that is 0, libFuzzer is asked to stop. */
Child *harness_job_spawn(const HarnessJob *job, char *const *arguments, char *const *env, double seconds,
                         const char *log, GError **error);
/* Whether it has ended as it was asked to, or because it was done. */
bool harness_job_was_stopped(const Child *child);
/* Runs one input, and sets *crash unless it passes. Without `symbolise` that has no frames. */
bool harness_job_try(const HarnessJob *job, GBytes *input, bool symbolise, Crash **crash, GError **error);
/* The same, with NULL also if it cannot be run. */
Crash *harness_job_replay(const HarnessJob *job, GBytes *input, bool symbolise);
/* The report in a file that the harness or its trial wrote, or NULL. */
Crash *harness_job_read_crash(const HarnessJob *job, const char *log);
/* In a harness's directory: what it printed when it was last run on one input, and when it was last measured. */
#define HARNESS_REPLAY_LOG "replay.log"
#define HARNESS_MEASURING_LOG "measuring.log"
/* The end of such a file, or NULL. */
char *harness_job_read_log(const HarnessJob *job, const char *name);
/* What coverage_read() gives for a file or directory of inputs. */
json_object *harness_job_measure(const HarnessJob *job, const char *inputs, GError **error);
