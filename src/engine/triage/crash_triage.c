#include "engine/triage/crash_triage.h"

#include "findings/finding_replay.h"

#define REPORT_SECONDS 4.0
#define REPAIR_SECONDS 4.0
#define GLANCE_SECONDS 0.1
#define MOST_TRIES 3

/* Unconfirmed runs without a stack are grouped by these texts. */
#define ONLY_WHEN_BYPASSED "it fails only with a checksum guard bypassed, and not once that is repaired"
#define NOT_REPAIRED "it fails only with a checksum guard bypassed, and could not be repaired"
#define NOT_AGAIN_WHEN_BYPASSED "it failed once with a check bypassed, and not when it was run again"
#define NOT_AGAIN "it did not crash when it was run again; that may depend on chance, or on earlier inputs"
#define EARLIER_BUILD "it failed an earlier build, and passes this one"
#define MERELY_SLOW "it ended in time when it was run again"

double triage_crash_seconds(const Triage *triage)
{
    return triage->hang_seconds + REPORT_SECONDS;
}

static Finding *file_run(Triage *triage, const FailedRun *run, const FaultReport *report, const char *reason,
                         bool is_flaky, GError **error)
{
    g_autoptr(json_object) details = json_object_new_object();
    json_set_integer(details, "signal", reason ? run->signal : triage->replayer.signal);
    Judgement judgement = {.report = report,
                           .reason = reason,
                           .is_unreproduced = reason != NULL,
                           .is_flaky = is_flaky,
                           .build = triage->replayer.build,
                           .details = details};
    bool is_news = false;
    Finding *finding = finding_folder_add(triage->folder, run, &judgement, &is_news, error);
    if (finding && is_news)
        triage->on_news(finding);
    return finding;
}

Finding *triage_confirm(Triage *triage, const FailedRun *run, const FaultReport *report, GError **error)
{
    return file_run(triage, run, report, NULL, false, error);
}

Repair *triage_repair(const Triage *triage, GHashTable *guards, GBytes *input, double seconds)
{
    /* The caller runs the result, and judges it. */
    Engine engine = *triage->engine;
    engine.on_failed_run = NULL;
    return repair_until(&engine, guards, input, NULL, seconds);
}

/* A fuzzer saves hundreds of inputs for one hang. Once that is confirmed, a glance shows that they are in its loop. */
static bool replay_hang(Triage *triage, GBytes *input, bool was_seen, FaultReport **report, GError **error)
{
    if (was_seen) {
        g_autoptr(FaultReport) glance = NULL;
        if (!crash_replay(&triage->replayer, input, GLANCE_SECONDS, NULL, &glance, error))
            return false;
        if (!glance)
            return true;
        g_autoptr(Finding) known = finding_folder_match(triage->folder, glance, triage->replayer.build);
        if (glance->fault != FAULT_TIMEOUT || (known && glance->stack->len > 0 && finding_is_open(known))) {
            *report = g_steal_pointer(&glance);
            return true;
        }
    }
    return crash_replay(&triage->replayer, input, triage->hang_seconds, NULL, report, error);
}

static bool replay_crash(Triage *triage, GBytes *input, int tries, FaultReport **report, GError **error)
{
    *report = tries > 1 ? crash_replay_quickly(&triage->replayer, input, triage->hang_seconds) : NULL;
    for (int i = 0; i < tries && !*report; i++) {
        if (!crash_replay(&triage->replayer, input, triage_crash_seconds(triage), NULL, report, error))
            return false;
        if (!*report && (i == 0 || i == tries - 1))
            *report = crash_replay_untraced(&triage->replayer, input, triage_crash_seconds(triage));
    }
    return true;
}

static bool is_seed(const FailedRun *run)
{
    return g_strcmp0(run->origin, "seed") == 0;
}

static bool replay_run(Triage *triage, const FailedRun *run, FaultReport **report, GError **error)
{
    if (run->is_hang || is_seed(run))
        return replay_hang(triage, run->input, !is_seed(run), report, error);
    return replay_crash(triage, run->input, run->is_bypassed ? 1 : MOST_TRIES, report, error);
}

/* The real program passes the input as it is. If it fails once that is repaired, the bug is real. */
static Finding *judge_bypassed(Triage *triage, const FailedRun *run, GError **error)
{
    FailedRun repaired = *run;
    g_autoptr(Repair) repair =
        triage_repair(triage, triage->guards, run->input, run->is_hang ? triage->hang_seconds : REPAIR_SECONDS);
    GBytes *input = repaired.input = g_bytes_equal(repair->input, run->input) ? NULL : repair->input;
    g_autoptr(FaultReport) report = NULL;
    if (input && !replay_run(triage, &repaired, &report, error))
        return NULL;
    if (report) {
        g_autoptr(Finding) confirmed = triage_confirm(triage, &repaired, report, error);
        /* Counting the input as it was found keeps it from being judged again. */
        return confirmed ? file_run(triage, run, report, ONLY_WHEN_BYPASSED, false, error) : NULL;
    }
    double seconds = run->is_hang ? triage->hang_seconds : triage_crash_seconds(triage);
    if (!crash_replay(&triage->replayer, run->input, seconds, triage->guards, &report, error))
        return NULL;
    const char *reason = !report ? NOT_AGAIN_WHEN_BYPASSED : input ? ONLY_WHEN_BYPASSED : NOT_REPAIRED;
    return file_run(triage, run, report, reason, false, error);
}

bool triage_run(Triage *triage, const FailedRun *run, double written, Finding **finding, GError **error)
{
    g_autoptr(FaultReport) report = NULL;
    if (!replay_run(triage, run, &report, error))
        return false;
    if (report) {
        *finding = triage_confirm(triage, run, report, error);
    } else if (run->is_bypassed) {
        *finding = judge_bypassed(triage, run, error);
    } else if (is_seed(run) || (run->is_hang && !written)) {
        g_autofree char *digest = input_digest(run->input);
        pending_remove(finding_folder_path(triage->folder), digest);
        return true;
    } else {
        bool is_old = written && written < triage->replayer.built;
        const char *reason = is_old ? EARLIER_BUILD : run->is_hang ? MERELY_SLOW : NOT_AGAIN;
        *finding = file_run(triage, run, NULL, reason, written && !is_old && !run->is_hang, error);
    }
    return *finding != NULL;
}

static bool run_for_replay(const Finding *finding, GBytes *input, FaultReport **report, void *data, GError **error)
{
    if (finding->is_hang)
        return replay_hang(data, input, false, report, error);
    return replay_crash(data, input, finding_is_open(finding) ? MOST_TRIES : 1, report, error);
}

bool triage_replay_finding(Triage *triage, const Finding *finding, GError **error)
{
    /* The build is known only after a run. */
    g_autoptr(GBytes) probe = g_bytes_new_static("\n", 1);
    g_autoptr(FaultReport) ignored = NULL;
    if (!triage->replayer.build && !crash_replay(&triage->replayer, probe, GLANCE_SECONDS, NULL, &ignored, error))
        return false;
    return finding_replay(triage->folder, finding, &(Replayer){run_for_replay, triage, triage->replayer.build, NULL},
                          error);
}
