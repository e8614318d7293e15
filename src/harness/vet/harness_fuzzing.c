#include "harness/vet/harness_fuzzing.h"

#include <stdio.h>

#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/text.h"
#include "harness/library/branch_coverage.h"
#include "harness/vet/corpus_check.h"
#include "harness/vet/corpus_profile.h"
#include "harness/vet/harness_compile.h"
#include "harness/vet/harness_triage.h"
#include "harness/vet/restriction_review.h"
#include "harness/vet/trial_build.h"
#include "harness/vet/undefined_behaviour.h"

#define MOST_OVERTIME_RUNS 20
#define LOADING_SECONDS 0.5
#define LONGEST_LOADING_SECONDS 600
/* libFuzzer looks at its clock every 3 s, so it reports a hang of 5 s after at most 8. */
#define LAST_INPUT_SECONDS 10
#define FUZZING_ASAN "ASAN_OPTIONS=quarantine_size_mb=16:malloc_context_size=4"
#define LOG_FILE "fuzzing.log"

/* The input is written only after the report, whose frames may take long to name. */
static bool is_reporting(const HarnessJob *job)
{
    g_autofree char *output = harness_job_read_log(job, LOG_FILE);
    return text_matches(output, "^==\\d+== ?(ERROR|WARNING): ");
}

/* *input is the one that ended libFuzzer, or NULL if the time ran out. libFuzzer is asked to stop and not killed, or
 * else a hang that outlasts the time slice, or a crash at its very end, would be lost. */
static bool run_libfuzzer(HarnessJob *job, double seconds, bool only_loads, GBytes **input, GError **error)
{
    g_autofree char *dictionary = g_strdup_printf("-dict=%s/dictionary", json_text(job->build, "directory"));
    g_autofree char *artifact = path_join(job->scratch, "artifact"), *log = path_join(job->directory, LOG_FILE);
    remove(artifact);
    char **arguments = WORDS("-timeout=5", "-entropic_scale_per_exec_time=1", "-close_fd_mask=3", "-verbosity=0",
                             "-print_funcs=0", "-exact_artifact_path=artifact", only_loads ? "-runs=0" : "-runs=-1",
                             job->corpus, json_integer(job->build, "words") > 0 ? dictionary : NULL);
    /* Naming the frames takes longer than all else in a crash, and the trial names those of a known one. */
    const char *options = job->meets_known_crash ? FUZZING_ASAN ":symbolize=0" : FUZZING_ASAN;
    double started = seconds_now();
    g_autoptr(Child) child = harness_job_spawn(
        job, arguments, WORDS("LLVM_PROFILE_FILE=/dev/null", options, HARNESS_UBSAN_IS_BRIEF), seconds, log, error);
    if (!child)
        return false;
    double grace = CLAMP(job->deadline - started - seconds, LOADING_SECONDS, LAST_INPUT_SECONDS);
    bool has_ended = child_wait(child, seconds + grace) || (is_reporting(job) && child_wait(child, LAST_INPUT_SECONDS));
    bool has_failed = has_ended && !harness_job_was_stopped(child);
    job->harness->fuzz_seconds += seconds_now() - started;
    *input = read_bytes(artifact, TRIAL_MOST_BYTES);
    /* A leak that shows only at the end leaves no input. */
    if (!*input && has_failed)
        *input = g_bytes_new(NULL, 0);
    return true;
}

static bool triage_last_run(HarnessJob *job, GBytes *input, GError **error)
{
    g_autofree char *log = path_join(job->directory, LOG_FILE),
                    *name = g_compute_checksum_for_bytes(G_CHECKSUM_SHA1, input);
    g_autofree char *seed = path_join(json_text(job->build, "directory"), "seeds", name);
    g_autoptr(Crash) seen = harness_job_read_crash(job, log);
    FailedRun run = {.input = input,
                     .origin = g_file_test(seed, G_FILE_TEST_EXISTS) ? "seed" : ORIGIN_FUZZER,
                     .is_hang = seen && seen->report->fault == FAULT_TIMEOUT};
    return triage_failure(job, &run, seen, error);
}

static bool measure(HarnessJob *job, GError **error)
{
    g_autoptr(GError) cause = NULL;
    for (int run = 0; run < MOST_OVERTIME_RUNS; run++) {
        g_clear_error(&cause);
        g_autoptr(json_object) coverage = corpus_profile_update(job, &cause);
        if (coverage) {
            g_autoptr(GPtrArray) inputs = files_below(job->corpus);
            record_set_text(&job->harness->hits, json_text(coverage, "hits"));
            record_set_text(&job->harness->entered, json_text(coverage, "entered"));
            job->harness->inputs = inputs->len;
            g_autofree char *lcov = path_join(job->directory, COVERAGE_LCOV_FILE);
            return write_text(lcov, json_text(coverage, "lcov"), error);
        }
        g_autoptr(GBytes) input = NULL;
        if (!run_libfuzzer(job, LONGEST_LOADING_SECONDS, true, &input, error))
            return false;
        if (!input)
            return fail(error, "%s", cause->message);
        if (!triage_last_run(job, input, error))
            return false;
    }
    return harness_job_reject(job, "it cannot replay its own corpus");
}

bool fuzz_harness(HarnessJob *job, double seconds, GError **error)
{
    if (!retry_restrictions(job, error) || !compile_harness(job, error) || !triage_pending(job, error))
        return false;
    double deadline = MIN(seconds_now() + seconds, job->deadline);
    do {
        g_autoptr(GBytes) input = NULL;
        if (!run_libfuzzer(job, MAX(deadline - seconds_now(), LOADING_SECONDS), false, &input, error) ||
            (input && !triage_last_run(job, input, error)))
            return false;
    } while (seconds_now() < deadline);
    return measure(job, error) && (!save_undefined_behaviour(job) || triage_pending(job, error)) &&
           check_new_inputs(job, error);
}
