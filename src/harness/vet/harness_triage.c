#include "harness/vet/harness_triage.h"

#include <stdio.h>
#include <string.h>

#include "common/base/duration.h"
#include "common/base/files.h"
#include "findings/fault_signature.h"
#include "harness/vet/crash_blame.h"
#include "harness/vet/failure_analysis.h"
#include "harness/vet/harness_compile.h"
#include "harness/vet/harness_finding.h"
#include "harness/vet/plain_harness.h"
#include "harness/vet/random_scripts.h"
#include "harness/vet/trial_build.h"
#include "harness/vet/undefined_behaviour.h"

#define MOST_UNEXPLAINED 25
#define RANDOM_SCRIPT_SECONDS 1.0
#define PENDING_SECONDS 5.0 /* for each job; the rest waits for the next */

/* Takes the input. */
static bool probe_fails(HarnessJob *job, GBytes *taken)
{
    g_autoptr(GBytes) input = taken;
    g_autoptr(Crash) crash = harness_job_replay(job, input, false);
    if (crash)
        failure_save(job, &(FailedRun){.input = input, .origin = "validation"});
    return crash != NULL;
}

static bool fails_with_plain_data(HarnessJob *job)
{
    for (char **text = WORDS("a", "0123456789abcdef0123456789abcdef"); *text; text++)
        if (!probe_fails(job, g_bytes_new_static(*text, strlen(*text))))
            return false;
    return true;
}

/* A harness that trusts a length or index in its input fails on one of these; a defect seldom does. */
static bool fails_with_some_filler(HarnessJob *job)
{
    static const struct {
        size_t size;
        char fill;
    } fillers[] = {{0, 0}, {1, 'a'}, {9, 0}, {9, '\xFF'}, {65, '\x7F'}, {65, '\xFF'}, {4096, 'a'}};
    for (size_t i = 0; i < G_N_ELEMENTS(fillers); i++)
        if (probe_fails(job, g_bytes_new_take(g_strnfill(fillers[i].size, fillers[i].fill), fillers[i].size)))
            return true;
    return false;
}

static const char *blame_of(HarnessJob *job, const Crash *crash)
{
    const char *reason = blame_own(job, crash, fails_with_plain_data(job));
    if (reason || !harness_is_by_llm(job->harness) || (reason = blame_llm(job, crash)))
        return reason;
    return fails_with_some_filler(job) ? "it fails on an input that is empty, or one byte repeated" : NULL;
}

/* Such leaks use up the memory in the end, through no fault of the input that is then running. */
static bool allows_leaks(const HarnessJob *job)
{
    each_of (Function, function, job->design ? job->design->functions : NULL)
        if (rule_value(job->api, job->learnt, (Rule){function, NULL, RULE_LEAKS}))
            return true;
    return false;
}

/* `again` is the crash of the harness's own program, where only its trial build passes. */
static bool note_unexplained(HarnessJob *job, const FailedRun *run, const Crash *seen, const Crash *again)
{
    /* The stall breaker allows a run far less time than a hang takes. */
    if (run->is_hang && !seen && !again)
        return true;
    if (!again && seen && seen->report->fault == FAULT_MEMORY && allows_leaks(job))
        return true;
    if (again)
        failure_doubt(job, run, again, NULL, "the trial build passes, so whose fault it is cannot be told");
    else
        failure_doubt_for_now(job, run, seen, "the input alone does not make it fail again");
    job->harness->unexplained += seen || g_str_equal(run->origin, ORIGIN_FUZZER);
    return job->harness->unexplained < MOST_UNEXPLAINED ||
           harness_job_reject(job, "it keeps crashing in ways that no single input reproduces");
}

/* A step that the job can do without is taken out. A crash of the library's changes nothing. */
static bool triage_plain(HarnessJob *job, const FailedRun *run, const Crash *crash, GError **error)
{
    Step *culprit = NULL;
    const char *reason = plain_blame(job, run->input, crash, &culprit);
    if (!reason && fails_with_plain_data(job)) {
        reason = "it fails with almost any data";
        culprit = job->plan->root;
    }
    if (!reason) {
        failure_confirm(job, run, crash);
        return true;
    }
    g_autofree char *doubt = g_strconcat("the harness may be at fault: ", reason, NULL);
    failure_doubt(job, run, crash, NULL, doubt);
    if (!culprit || job->halts || job->unsaved || harness_job_is_rejected(job))
        return !harness_job_is_rejected(job);
    if (culprit->role == STEP_CORE)
        return harness_job_reject(job, "it %s through its own use of the API (%s): %s",
                                  crash->report->fault == FAULT_LEAK ? "leaks" : "crashes", crash->report->kind,
                                  reason);
    plain_leave_out(job, culprit, reason);
    return compile_harness(job, error);
}

static bool triage_handwritten(HarnessJob *job, const FailedRun *run, const Crash *seen, GError **error)
{
    /* A harness that is still on trial may have reached a known fault through a mistake of its own. */
    if (harness_is(job->harness, HARNESS_ADMITTED) && failure_is_known(job, run, seen))
        return true;
    g_autoptr(Crash) crash = harness_job_replay(job, run->input, true);
    if (!crash)
        return note_unexplained(job, run, seen, NULL);
    if (job->plan)
        return triage_plain(job, run, crash, error);
    const char *reason = blame_of(job, crash);
    if (!reason) {
        failure_confirm(job, run, crash);
        return true;
    }
    g_autofree char *doubt = g_strconcat("it is blamed on the harness: ", reason, NULL);
    failure_doubt(job, run, crash, NULL, doubt);
    if (harness_job_is_rejected(job) || job->halts)
        return !harness_job_is_rejected(job);
    harness_job_keep_details(job, crash->report->text);
    return harness_job_reject(job, "it %s through its own use of the API (%s in %s): %s",
                              crash->report->fault == FAULT_LEAK ? "leaks" : "crashes", crash->report->kind,
                              crash->stack->len ? frame_at(crash->stack, 0)->function : "no function of the library",
                              reason);
}

static bool triage_generated(HarnessJob *job, const FailedRun *run, const Crash *seen, enum outcome *outcome,
                             GError **error)
{
    if (!trial_prepare(job, error))
        return false;
    bool halts = job->halts;
    harness_job_set_halting(job, halts && job->samples->len > 0);
    sample_corpus(job);
    harness_job_set_halting(job, halts);
    /* A shallow bug ends libFuzzer again and again, and analysing each of those crashes would take all the time. */
    g_autoptr(Crash) crash = trial_report(job, &(Experiment){.input = run->input});
    g_autoptr(GPtrArray) signatures =
        crash ? fault_signatures(crash->report, json_text(job->build, "fingerprint")) : NULL;
    if (crash && json_has_text(job->harness->unavoidable, signatures->pdata[0]) && failure_is_known(job, run, crash)) {
        job->meets_known_crash |= !job->halts;
        return true;
    }
    sample_new_payloads(job);
    *outcome = analyse_failure(job, run);
    if (crash && *outcome == OUTCOME_LIBRARY)
        json_include_text(record_list(&job->harness->unavoidable), signatures->pdata[0]);
    if (*outcome == OUTCOME_SLOW && seen)
        failure_doubt(job, run, seen, NULL, "its script only adds up slow calls");
    if (*outcome != OUTCOME_PASSED)
        return !harness_job_is_rejected(job);
    g_autoptr(Crash) again = harness_job_replay(job, run->input, true);
    return note_unexplained(job, run, seen, again);
}

bool triage_failure(HarnessJob *job, const FailedRun *run, const Crash *seen, GError **error)
{
    g_autofree char *name = g_compute_checksum_for_bytes(G_CHECKSUM_SHA1, run->input);
    g_autofree char *path = path_join(job->corpus, name);
    failure_save(job, run);
    /* Such an input ends no time slice, so it stays in the corpus. */
    bool is_undefined = !seen && meets_only_undefined_behaviour(job, run->input);
    harness_job_set_halting(job, is_undefined);
    job->harness->crashes += !is_undefined;
    enum outcome outcome = OUTCOME_PASSED;
    bool goes_on =
        job->design ? triage_generated(job, run, seen, &outcome, error) : triage_handwritten(job, run, seen, error);
    harness_job_set_halting(job, false);
    /* Without a trial build, nothing was learnt of it. */
    if (job->unsaved || (job->design && !job->trial))
        return false;
    failure_close(job, run);
    if (outcome != OUTCOME_FIXED && !is_undefined)
        remove(path);
    return goes_on && (outcome != OUTCOME_FIXED ||
                       (run_random_scripts(job, RANDOM_SCRIPT_SECONDS, error) && compile_harness(job, error)));
}

bool triage_pending(HarnessJob *job, GError **error)
{
    double deadline = MIN(seconds_now() + PENDING_SECONDS, job->deadline);
    g_autoptr(GPtrArray) digests = pending_list(job->directory);
    each_of (const char, digest, digests) {
        g_autoptr(FailedRun) run = seconds_now() < deadline ? pending_load(job->directory, digest) : NULL;
        if (run && !run->origin)
            run->origin = g_strdup(ORIGIN_FUZZER);
        /* A rejected harness gets no other job, and what it has left may be the library's fault. */
        if (run && !triage_failure(job, run, NULL, error) && (*error || job->unsaved))
            return false;
    }
    return !harness_job_is_rejected(job);
}
