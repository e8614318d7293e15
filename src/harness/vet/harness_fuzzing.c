#include "harness/vet/harness_fuzzing.h"

#include <stdio.h>
#include <string.h>

#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "harness/library/branch_coverage.h"
#include "harness/vet/crash_blame.h"
#include "harness/vet/failure_analysis.h"
#include "harness/vet/harness_compile.h"
#include "harness/vet/harness_finding.h"
#include "harness/vet/random_scripts.h"
#include "harness/vet/trial_build.h"

#define MOST_UNEXPLAINED 25
#define MOST_OVERTIME_RUNS 20
#define LOADING_SECONDS 0.5
#define RANDOM_SCRIPT_SECONDS 1.0
#define QUIET_ASAN "ASAN_OPTIONS=symbolize=0:quarantine_size_mb=16:malloc_context_size=4"

static bool fails_with_plain_data(const HarnessJob *job)
{
    for (char **text = WORDS("a", "0123456789abcdef0123456789abcdef"); *text; text++) {
        g_autoptr(GBytes) input = g_bytes_new_static(*text, strlen(*text));
        g_autoptr(Crash) crash = harness_job_replay(job, job->program, input, false);
        if (!crash)
            return false;
    }
    return true;
}

/* A harness that trusts a length or index in its input fails on one of these; a defect seldom does. */
static bool fails_with_some_filler(const HarnessJob *job)
{
    static const struct {
        size_t size;
        char fill;
    } fillers[] = {{0, 0}, {1, 'a'}, {9, 0}, {9, '\xFF'}, {65, '\x7F'}, {65, '\xFF'}, {4096, 'a'}};
    for (size_t i = 0; i < G_N_ELEMENTS(fillers); i++) {
        g_autoptr(GBytes) input = g_bytes_new_take(g_strnfill(fillers[i].size, fillers[i].fill), fillers[i].size);
        g_autoptr(Crash) crash = harness_job_replay(job, job->program, input, false);
        if (crash)
            return true;
    }
    return false;
}

static const char *blame_of(const HarnessJob *job, const Crash *crash)
{
    const char *reason = blame_own(job, crash, fails_with_plain_data(job));
    if (reason || !harness_is_by_llm(job->harness) || (reason = blame_llm(job, crash)))
        return reason;
    return fails_with_some_filler(job) ? "it fails on an input that is empty, or one byte repeated" : NULL;
}

static bool note_unexplained(HarnessJob *job)
{
    job->harness->unexplained++;
    return job->harness->unexplained < MOST_UNEXPLAINED ||
           harness_job_reject(job, "it keeps crashing in ways that no single input reproduces");
}

static bool triage_handwritten(HarnessJob *job, GBytes *input)
{
    g_autoptr(Crash) crash = harness_job_replay(job, job->program, input, true);
    if (!crash)
        return note_unexplained(job);
    const char *reason = blame_of(job, crash);
    const Frame *top = crash->stack->len ? &g_array_index(crash->stack, Frame, 0) : NULL;
    if (!reason) {
        finding_report(job, input);
        return true;
    }
    harness_job_keep_details(job, crash->report);
    return harness_job_reject(job, "it %s through its own use of the API (%s in %s): %s",
                              crash->fault == FAULT_LEAK ? "leaks" : "crashes", crash->kind,
                              top ? top->function : "no function of the library", reason);
}

static bool triage_crash(HarnessJob *job, GBytes *input, GError **error)
{
    g_autofree char *name = g_compute_checksum_for_bytes(G_CHECKSUM_SHA1, input), *path = path_join(job->corpus, name);
    job->harness->crashes++;
    if (!job->design) {
        remove(path);
        return triage_handwritten(job, input);
    }
    if (!trial_prepare(job, error))
        return false;
    sample_corpus(job);
    enum outcome outcome = analyse_failure(job, input);
    if (outcome != OUTCOME_FIXED)
        remove(path);
    if (harness_job_is_rejected(job) || (outcome == OUTCOME_PASSED && !note_unexplained(job)))
        return false;
    return outcome != OUTCOME_FIXED ||
           (run_random_scripts(job, RANDOM_SCRIPT_SECONDS, error) && compile_harness(job, error));
}

/* Returns the input that ended libFuzzer, or NULL if the time ran out. */
static GBytes *run_libfuzzer(HarnessJob *job, double seconds, bool only_loads, GError **error)
{
    g_autofree char *dictionary = g_strdup_printf("-dict=%s/dictionary", json_text(job->build, "directory"));
    g_autofree char *artifact = path_join(job->scratch, "artifact");
    remove(artifact);
    char **arguments = WORDS("-timeout=5", "-entropic_scale_per_exec_time=1", "-close_fd_mask=3",
                             "-exact_artifact_path=artifact", only_loads ? "-runs=0" : "-runs=-1", job->corpus,
                             json_integer(job->build, "words") > 0 ? dictionary : NULL);
    double started = seconds_now();
    g_autoptr(Child) child =
        harness_job_spawn(job, job->program, arguments, WORDS("LLVM_PROFILE_FILE=/dev/null", QUIET_ASAN), NULL, error);
    bool ended = child && child_wait(child, seconds);
    job->harness->fuzz_seconds += seconds_now() - started;
    GBytes *input = ended ? read_bytes(artifact, TRIAL_MOST_BYTES) : NULL;
    /* A leak that shows only at the end leaves no input. */
    return input || !ended || child_succeeded(child) ? input : g_bytes_new(NULL, 0);
}

static bool measure(HarnessJob *job, GError **error)
{
    g_autoptr(GError) cause = NULL;
    for (int run = 0; run < MOST_OVERTIME_RUNS; run++) {
        g_clear_error(&cause);
        g_autoptr(json_object) coverage = harness_job_measure(job, job->corpus, &cause);
        if (coverage) {
            g_autoptr(GPtrArray) inputs = files_below(job->corpus);
            record_set_text(&job->harness->hits, json_text(coverage, "hits"));
            record_set_text(&job->harness->entered, json_text(coverage, "entered"));
            job->harness->inputs = inputs->len;
            g_autofree char *lcov = path_join(job->directory, COVERAGE_LCOV_FILE);
            return write_text(lcov, json_text(coverage, "lcov"), error);
        }
        g_autoptr(GBytes) input = run_libfuzzer(job, 600, true, error);
        if (input && !triage_crash(job, input, error))
            return false;
        if (!input)
            return !*error && fail(error, "%s", cause->message);
    }
    return harness_job_reject(job, "it cannot replay its own corpus");
}

bool fuzz_harness(HarnessJob *job, double seconds, GError **error)
{
    double deadline = MIN(seconds_now() + seconds, job->deadline);
    if (!compile_harness(job, error))
        return false;
    do {
        g_autoptr(GError) failure = NULL;
        g_autoptr(GBytes) input = run_libfuzzer(job, MAX(deadline - seconds_now(), LOADING_SECONDS), false, &failure);
        if (failure)
            return fail(error, "%s", failure->message);
        if (input && !triage_crash(job, input, error))
            return false;
    } while (seconds_now() < deadline);
    return measure(job, error);
}
