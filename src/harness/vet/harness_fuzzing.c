#include <stdio.h>
#include <string.h>

#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "harness/library/branch_coverage.h"
#include "harness/vet/failure_analysis.h"
#include "harness/vet/harness_steps.h"

#define MOST_UNEXPLAINED 25
#define MOST_OVERTIME_RUNS 20
#define LOADING_SECONDS 0.5
#define REHEARSAL_SECONDS 1.0
#define QUIET_ASAN "ASAN_OPTIONS=symbolize=0:quarantine_size_mb=16:malloc_context_size=4"

static bool fails_with_plain_data(const Bench *bench)
{
    for (char **text = WORDS("a", "0123456789abcdef0123456789abcdef"); *text; text++) {
        g_autoptr(GBytes) input = g_bytes_new_static(*text, strlen(*text));
        g_autoptr(Crash) crash = bench_replay(bench, bench->program, input, false);
        if (!crash)
            return false;
    }
    return true;
}

/* A harness that trusts a length or index in its input fails on one of these; a defect seldom does. */
static bool fails_with_some_filler(const Bench *bench)
{
    static const struct {
        size_t size;
        char fill;
    } fillers[] = {{0, 0}, {1, 'a'}, {9, 0}, {9, '\xFF'}, {65, '\x7F'}, {65, '\xFF'}, {4096, 'a'}};
    for (size_t i = 0; i < G_N_ELEMENTS(fillers); i++) {
        g_autoptr(GBytes) input = g_bytes_new_take(g_strnfill(fillers[i].size, fillers[i].fill), fillers[i].size);
        g_autoptr(Crash) crash = bench_replay(bench, bench->program, input, false);
        if (crash)
            return true;
    }
    return false;
}

static const char *blame_of(const Bench *bench, const Crash *crash)
{
    const char *reason = verdict_on_own(bench, crash, fails_with_plain_data(bench));
    if (reason || !bench->is_by_llm || (reason = verdict_on_llm(bench, crash)))
        return reason;
    return fails_with_some_filler(bench) ? "it fails on an input that is empty, or one byte repeated" : NULL;
}

static bool note_unexplained(Bench *bench)
{
    json_set_integer(bench->record, "unexplained", json_integer(bench->record, "unexplained") + 1);
    return json_integer(bench->record, "unexplained") < MOST_UNEXPLAINED ||
           bench_reject(bench, "it keeps crashing in ways that no single input reproduces");
}

static bool look_into_own(Bench *bench, GBytes *input)
{
    g_autoptr(Crash) crash = bench_replay(bench, bench->program, input, true);
    if (!crash)
        return note_unexplained(bench);
    const char *reason = blame_of(bench, crash);
    const Frame *top = crash->stack->len ? &g_array_index(crash->stack, Frame, 0) : NULL;
    if (!reason) {
        finding_report(bench, input);
        return true;
    }
    bench_keep_details(bench, crash->report);
    return bench_reject(bench, "it %s through its own use of the API (%s in %s): %s",
                        crash->fault == FAULT_LEAK ? "leaks" : "crashes", crash->kind,
                        top ? top->function : "no function of the library", reason);
}

static bool look_into(Bench *bench, GBytes *input, GError **error)
{
    g_autofree char *name = g_compute_checksum_for_bytes(G_CHECKSUM_SHA1, input),
                    *path = path_join(bench->corpus, name);
    json_set_integer(bench->record, "crashes", json_integer(bench->record, "crashes") + 1);
    if (!bench->design) {
        remove(path);
        return look_into_own(bench, input);
    }
    if (!trial_prepare(bench, error))
        return false;
    rehearse_corpus(bench);
    enum outcome outcome = inquire(bench, input);
    if (outcome != OUTCOME_MENDED)
        remove(path);
    if (bench_is_rejected(bench) || (outcome == OUTCOME_PASSED && !note_unexplained(bench)))
        return false;
    return outcome != OUTCOME_MENDED || (rehearse(bench, REHEARSAL_SECONDS, error) && bench_build(bench, error));
}

/* The input that ended it; NULL if the time did. */
static GBytes *run_libfuzzer(Bench *bench, double seconds, bool only_loads, GError **error)
{
    g_autofree char *dictionary = g_strdup_printf("-dict=%s/dictionary", json_text(bench->build, "directory"));
    g_autofree char *artifact = path_join(bench->scratch, "artifact");
    remove(artifact);
    char **arguments = WORDS("-timeout=5", "-entropic_scale_per_exec_time=1", "-close_fd_mask=3",
                             "-exact_artifact_path=artifact", only_loads ? "-runs=0" : "-runs=-1", bench->corpus,
                             json_integer(bench->build, "words") > 0 ? dictionary : NULL);
    double started = seconds_now();
    g_autoptr(Child) child =
        bench_start(bench, bench->program, arguments, WORDS("LLVM_PROFILE_FILE=/dev/null", QUIET_ASAN), NULL, error);
    bool ended = child && child_wait(child, seconds);
    json_set_number(bench->record, "fuzz_seconds",
                    json_number(bench->record, "fuzz_seconds") + seconds_now() - started);
    GBytes *input = ended ? read_bytes(artifact, TRIAL_MOST_BYTES) : NULL;
    /* A leak that shows only at the end leaves no input. */
    return input || !ended || child_succeeded(child) ? input : g_bytes_new(NULL, 0);
}

static bool measure(Bench *bench, GError **error)
{
    g_autoptr(GError) cause = NULL;
    for (int run = 0; run < MOST_OVERTIME_RUNS; run++) {
        g_clear_error(&cause);
        g_autoptr(json_object) coverage = bench_measure(bench, bench->corpus, &cause);
        if (coverage) {
            g_autoptr(GPtrArray) inputs = files_below(bench->corpus);
            json_share(bench->record, coverage, "hits", "entered", NULL);
            json_set_integer(bench->record, "inputs", inputs->len);
            g_autofree char *lcov = path_join(bench->directory, COVERAGE_LCOV_FILE);
            return write_text(lcov, json_text(coverage, "lcov"), error);
        }
        g_autoptr(GBytes) input = run_libfuzzer(bench, 600, true, error);
        if (input && !look_into(bench, input, error))
            return false;
        if (!input)
            return !*error && fail(error, "%s", cause->message);
    }
    return bench_reject(bench, "it cannot replay its own corpus");
}

bool fuzz_harness(Bench *bench, double seconds, GError **error)
{
    double deadline = MIN(seconds_now() + seconds, bench->deadline);
    if (!bench_build(bench, error))
        return false;
    do {
        g_autoptr(GError) failure = NULL;
        g_autoptr(GBytes) input = run_libfuzzer(bench, MAX(deadline - seconds_now(), LOADING_SECONDS), false, &failure);
        if (failure)
            return fail(error, "%s", failure->message);
        if (input && !look_into(bench, input, error))
            return false;
    } while (seconds_now() < deadline);
    return measure(bench, error);
}
