/*
 * aafl-smith: does one job of an arena.
 *
 * The protocol is that of worker_job.h. A job holds the arena's keys and settings (harness/records/arena_spec.h), and a
 * harness as `record` (harness/records/harness_record.c lists its members). It may print `{"info": TEXT}`, `{"finding":
 * {...}}` for a crash that it has confirmed, and `{"unsaved": TEXT}` if one cannot be saved. It writes to the run's
 * folder of findings itself.
 *
 * The jobs are:
 * - `prepare`. Does: fetches, builds and reads the library. `done` has: `directory`, which holds `build.json`.
 * - `gate`. Does: writes and builds the harness of `record`, and admits or rejects it. With `covered`, it must get
 *   beyond those branches. `done` has: `record` and `lessons` (the inferred rules), brought up to date.
 * - `fuzz`. Does: fuzzes it for `slice_seconds`, triages its crashes, and measures its corpus. `done` has: the same.
 * - `break`. Does: runs an `explore` job on it in the sandbox, and fuzzes on from the solutions. `done` has: the same.
 * - `replay`. Does: runs the findings of `ids` against the build. `done` has: nothing.
 * - `check`. Does: notes which inputs pass with the bundle's harness, for `slice_seconds`. `done` has: `failing`, the
 *   files of `bundled_corpus` that do not.
 */
#include <signal.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/job/job.h"
#include "common/job/job_answer.h"
#include "harness/library/library_build.h"
#include "harness/library/toolchain.h"
#include "harness/records/arena_spec.h"
#include "harness/reproducer/call_recording.h"
#include "harness/reproducer/finding_recheck.h"
#include "harness/vet/corpus_check.h"
#include "harness/vet/harness_fuzzing.h"
#include "harness/vet/harness_triage.h"
#include "harness/vet/stall_breaker.h"
#include "harness/vet/validation.h"

static json_object *prepare(json_object *request, GError **error)
{
    g_autoptr(json_object) build =
        sandbox_check(error) && toolchain_check(error) ? library_build(request, error) : NULL;
    json_object *done = build ? json_object_new_object() : NULL;
    if (done)
        json_share(done, build, "directory", NULL);
    return done;
}

static json_object *work_on_harness(json_object *request, enum arena_job kind, GError **error)
{
    g_autoptr(HarnessJob) job = harness_job_open(request, error);
    if (job && !harness_job_is_rejected(job)) {
        if (kind == ARENA_JOB_VALIDATE)
            validate_harness(job, error);
        else if (kind == ARENA_JOB_FUZZ)
            fuzz_harness(job, json_number(request, "slice_seconds"), error);
        else
            break_stall(job, json_number(request, "slice_seconds"), error);
    }
    /* A rejected harness gets no further job. One that was never built has nothing to run them with. */
    if (job && !*error && harness_job_is_rejected(job) && job->is_built)
        triage_pending(job, error);
    if (job && !*error)
        record_findings(job, error);
    if (job && job->unsaved && !*error)
        g_propagate_error(error, g_steal_pointer(&job->unsaved));
    json_object *done = !job || *error ? NULL : json_object_new_object();
    if (done) {
        json_object_object_add(done, "record", harness_to_json(job->harness));
        json_share(done, request, "lessons", NULL);
    }
    return done;
}

static json_object *check_corpus(json_object *request, GError **error)
{
    g_autoptr(HarnessJob) job = harness_job_open(request, error);
    g_autoptr(json_object) done = json_object_new_object();
    if (job && !harness_job_is_rejected(job) &&
        check_for_bundle(job, json_number(request, "slice_seconds"), json_map(done, "failing"), error))
        return g_steal_pointer(&done);
    if (job && !*error)
        fail(error, "%s", job->harness->reason);
    return NULL;
}

int main(void)
{
    g_set_prgname("aafl-smith");
    signal(SIGPIPE, SIG_IGN);
    g_autoptr(json_object) request = json_object_from_fd(STDIN_FILENO);
    g_autoptr(GError) error = NULL;
    enum arena_job kind = arena_job_named(json_text(request, "job"));
    json_object *done = NULL;
    if (kind == ARENA_JOBS) {
        fail_usage(&error, "standard input holds no job; this program is for aafl's own use");
    } else if (job_start_log(request, &error)) {
        arena_spec_configure_sandbox(request);
        done = kind == ARENA_JOB_BUILD    ? prepare(request, &error)
               : kind == ARENA_JOB_REPLAY ? recheck_findings(request, &error)
               : kind == ARENA_JOB_CHECK  ? check_corpus(request, &error)
                                          : work_on_harness(request, kind, &error);
    }
    return job_report_end(done, error);
}
